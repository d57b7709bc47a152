package dev.drover.server.slot;

import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Event;
import java.time.Instant;

public sealed interface SlotEvent extends Event {
    Slot evolve(Slot slot);

    record Claimed(Grant grant, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return new Slot(slot.host(), slot.number(), grant.claim(), grant);
        }
    }

    record Released(long claim, Instant at) implements SlotEvent {
        @Override
        public Slot evolve(Slot slot) {
            return new Slot(slot.host(), slot.number(), claim, null);
        }
    }
}
