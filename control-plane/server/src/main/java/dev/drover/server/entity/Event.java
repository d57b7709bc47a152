package dev.drover.server.entity;

import java.time.Instant;

/** A decision, as the journal keeps it for ever. */
public interface Event {
    Instant at();

    /** False for bookkeeping that the feed leaves out. */
    default boolean isNews() {
        return true;
    }

    interface First extends Event {
        State opened();
    }
}
