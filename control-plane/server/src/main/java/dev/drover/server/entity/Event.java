package dev.drover.server.entity;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A decision, as the journal keeps it for ever. */
public interface Event {
    Instant at();

    /** What the feed gives as the reason, where that is not simply the new state's. */
    default @Nullable String why() {
        return null;
    }

    /** False for bookkeeping that the feed leaves out. */
    default boolean isNews() {
        return true;
    }

    interface First extends Event {
        State opened();
    }
}
