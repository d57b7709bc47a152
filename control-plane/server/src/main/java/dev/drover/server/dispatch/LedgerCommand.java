package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a host hears from the scheduler and from its slots. */
public sealed interface LedgerCommand extends Command.For<LedgerCommand.Receiver> {
    interface Receiver {
        Decision propose(Propose command, Instant now);

        Decision ownerIs(OwnerIs command, Instant now);

        Decision recheck(Recheck command, Instant now);

        Decision reclaim(Reclaim command, Instant now);

        Decision memberOf(MemberOf command, Instant now);

        Decision wakeUp(WakeUp command, Instant now);

        Decision lacks(Lacks command, Instant now);

        Decision extend(Extend command, Instant now);
    }

    /** From the scheduler, which only proposes. */
    record Propose(Ticket ticket, PlacementRequest shape) implements LedgerCommand {

        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.propose(this, now);
        }
    }

    /** From the slot that stands for the host's remainder, when its policy's finding differs from the host's belief. */
    record OwnerIs(int slot, boolean present, String why) implements LedgerCommand {

        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.ownerIs(this, now);
        }
    }

    /** From a slot that its policy has moved, until it is back at work or free. It is answered with its claim. */
    record Recheck(int slot, long claim) implements LedgerCommand {

        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.recheck(this, now);
        }
    }

    /** From the workload, with its launch if it got that far; or from a slot that will not take the claim. */
    record Reclaim(int slot, long claim, @Nullable Launch launch) implements LedgerCommand {

        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.reclaim(this, now);
        }
    }

    /** From a job that could not start there, for want of what the host should have had. If it is lost, the next job says it again. */
    record Lacks(String owner, String why, Instant seenAt) implements LedgerCommand {
        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.lacks(this, now);
        }
    }

    /** From a running job whose walltime has been changed. The serial rises with each change. */
    record Extend(int slot, long claim, long serial, long walltimeSeconds) implements LedgerCommand {
        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.extend(this, now);
        }
    }

    /** From one of its memberships, at each change. */
    record MemberOf(String lockspace, Membership membership) implements LedgerCommand {

        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.memberOf(this, now);
        }
    }

    /** From the scheduler to a host that is asleep, or from an operator. */
    record WakeUp(String why) implements LedgerCommand {

        @Override
        public Decision decideFor(Receiver host, Instant now) {
            return host.wakeUp(this, now);
        }
    }
}
