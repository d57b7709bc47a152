package dev.drover.server.slot;

import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Event;
import dev.drover.server.policy.Policy;
import java.time.Instant;

/** Each {@code why} is the expression that fired, with the values that it read. */
public sealed interface SlotEvent extends Event {
    Slot evolve(Slot slot);

    record OwnerArrived(String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.moved(Phase.OWNER, this, null);
        }
    }

    record OwnerLeft(String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.moved(Phase.UNCLAIMED, this, null);
        }
    }

    record Claimed(Grant grant, String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.past(grant.claim()).moved(Phase.BUSY, this, SlotClaim.of(grant, at));
        }
    }

    record Refused(long claim, String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.past(claim);
        }
    }

    record Suspended(String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.moved(Phase.SUSPENDED, this, slot.held().told(Directive.Action.SUSPEND, 0, why));
        }
    }

    record Continued(String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            SlotClaim slotClaim =
                    slot.held().suspendedFor(slot.activity().age(at)).told(Directive.Action.RUN, 0, why);
            return slot.moved(slotClaim.preemption() == null ? Phase.BUSY : Phase.RETIRING, this, slotClaim);
        }
    }

    /** PREEMPT fired on a workload that has retirement time left. A suspended one stays so. */
    record Retiring(String why, Policy policy, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            SlotClaim slotClaim = slot.held().under(new SlotClaim.Preemption(why, policy));
            return slot.activity().phase() == Phase.SUSPENDED
                    ? slot.with(slotClaim)
                    : slot.moved(Phase.RETIRING, this, slotClaim);
        }
    }

    record Reprieved(String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            SlotClaim slotClaim = slot.held().under(null);
            return slot.activity().phase() == Phase.SUSPENDED
                    ? slot.with(slotClaim)
                    : slot.moved(Phase.BUSY, this, slotClaim);
        }
    }

    record Vacating(long graceSeconds, String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.moved(Phase.VACATING, this, slot.held().told(Directive.Action.EVICT, graceSeconds, why));
        }
    }

    record Killing(String why, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return slot.moved(Phase.KILLING, this, slot.held().told(Directive.Action.EVICT, 0, why));
        }
    }

    /** A slot that was emptied for its owner is the owner's, until its policy says otherwise. */
    record Released(long claim, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            Directive last = slot.held().directive();
            return slot.moved(
                    last.evicts() ? Phase.OWNER : Phase.UNCLAIMED,
                    at,
                    last.evicts() ? "emptied because " + last.why() : null,
                    null);
        }
    }
}
