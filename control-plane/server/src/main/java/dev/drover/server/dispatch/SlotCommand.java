package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.Policy;
import org.jspecify.annotations.Nullable;

/** A host whose policy looks at its load sends its claims and its stand again, with conditions, at each sample. */
public sealed interface SlotCommand extends Command {

    /** From the host, at the grant and whenever its agent's digest lacks it. A higher claim implies the release of the last. */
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

    /** From the host, whose ledger no longer holds the claim. */
    record Release(long claim) implements SlotCommand {}
}
