package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.Policy;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A host whose policy looks at its load sends {@link Claim} and {@link CheckOwner} again, with conditions, at each sample. */
public sealed interface SlotCommand extends Command.For<SlotCommand.Receiver> {
    interface Receiver {
        Decision claim(Claim command, Instant now);

        Decision checkOwner(CheckOwner command, Instant now);

        Decision vacate(Vacate command, Instant now);

        Decision release(Release command, Instant now);
    }

    /** From the host, at the grant and whenever its agent's digest lacks it. A higher claim implies the release of the last. */
    record Claim(Grant grant, Policy policy, @Nullable Conditions conditions) implements SlotCommand {

        @Override
        public Decision decideFor(Receiver slot, Instant now) {
            return slot.claim(this, now);
        }
    }

    /**
     * From the host, to its lowest free slot, which stands for all that it has left.
     *
     * @param ownerPresent what the host believes, which the slot corrects if it must
     */
    record CheckOwner(
            boolean ownerPresent, Policy policy, @Nullable Conditions conditions) implements SlotCommand {

        @Override
        public Decision decideFor(Receiver slot, Instant now) {
            return slot.checkOwner(this, now);
        }
    }

    /** From the host, whose drain has reached its deadline, or from the scheduler, which needs the room. */
    record Vacate(long claim, String why) implements SlotCommand {

        @Override
        public Decision decideFor(Receiver slot, Instant now) {
            return slot.vacate(this, now);
        }
    }

    /** From the host, whose ledger no longer holds the claim. */
    record Release(long claim) implements SlotCommand {

        @Override
        public Decision decideFor(Receiver slot, Instant now) {
            return slot.release(this, now);
        }
    }
}
