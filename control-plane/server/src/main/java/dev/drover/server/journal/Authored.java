package dev.drover.server.journal;

import dev.drover.server.entity.Event;
import java.time.Instant;

/** An event that a user asked for. It is stored as that event with one more field, {@code by}, which only the feed reads. */
public record Authored(Event event, String by) implements Event {
    @Override
    public Instant at() {
        return event.at();
    }

    public static Event plain(Event event) {
        return event instanceof Authored authored ? authored.event : event;
    }
}
