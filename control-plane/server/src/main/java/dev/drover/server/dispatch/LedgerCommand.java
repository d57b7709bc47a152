package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import org.jspecify.annotations.Nullable;

/** What a host hears from the scheduler and from its slots. */
public sealed interface LedgerCommand extends Command {

    /** From the scheduler, which only proposes. */
    record Propose(Ticket ticket, Shape shape) implements LedgerCommand {}

    /** From the slot that stands for the host's remainder, when its policy's finding differs from the host's belief. */
    record OwnerIs(int slot, boolean present, String why) implements LedgerCommand {}

    /** From the slot, once it is free. */
    record Reclaim(int slot, long claim, @Nullable Launch launch) implements LedgerCommand {}

    /** From one of its memberships, again and again. */
    record MemberOf(String lockspace, Membership membership) implements LedgerCommand {}

    /** From the scheduler to a host that is asleep, or from an operator. */
    record Rouse(String why) implements LedgerCommand {}
}
