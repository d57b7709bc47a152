package dev.drover.server.slot;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A slot's phase, with when and why it got there.
 *
 * @param stateSince not reset by a change of activity alone; like {@code since}, absent until its first event
 */
public record SlotActivity(
        Phase phase,
        @Nullable Instant stateSince,
        @Nullable Instant since,
        @Nullable String why) {
    static final SlotActivity UNUSED = new SlotActivity(Phase.UNCLAIMED, null, null, null);

    SlotActivity then(Phase next, Instant at, @Nullable String because) {
        return new SlotActivity(
                next, next.state.equals(phase.state) && stateSince != null ? stateSince : at, at, because);
    }

    Duration age(Instant now) {
        return since == null ? Duration.ZERO : Duration.between(since, now);
    }
}
