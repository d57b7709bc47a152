package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.Policy;
import org.jspecify.annotations.Nullable;

/** The host sends its two commands with no conditions as debts, and again with conditions at each load sample. */
public sealed interface SlotCommand extends Command {

    /** From the host, for as long as its ledger holds the grant. */
    record Claim(Grant grant, Policy policy, @Nullable Conditions conditions) implements SlotCommand {}

    /**
     * From the host, to its lowest free slot, which stands for all that it has left.
     *
     * @param ownerPresent what the host believes, which the slot corrects if it must
     */
    record Stand(
            boolean ownerPresent, Policy policy, @Nullable Conditions conditions) implements SlotCommand {}

    /** From the host, whose drain has reached its deadline, or from the scheduler, which needs the room. */
    record Vacate(long claim, String why) implements SlotCommand {}

    /** From the workload, with its launch if it got that far. */
    record Release(long claim, @Nullable Launch launch) implements SlotCommand {}
}
