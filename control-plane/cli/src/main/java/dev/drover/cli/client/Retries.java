package dev.drover.cli.client;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Paces the tries of one request, and says when to give up. */
final class Retries {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    private final Duration patience;
    private @Nullable Instant deadline;
    private Duration pause = FIRST_PAUSE;

    Retries(Duration patience) {
        this.patience = patience;
    }

    /** The server did some work, so the next fault is a new outage. */
    void reset() {
        deadline = null;
        pause = FIRST_PAUSE;
    }

    /** Pauses for at least as long as the server asked, or returns false if that would outlast the patience. */
    boolean awaitNext(Duration asked) {
        Instant now = Instant.now();
        if (deadline == null) {
            deadline = now.plus(patience);
        }
        Duration next = asked.compareTo(pause) > 0 ? asked : pause;
        if (now.plus(next).isAfter(deadline)) {
            return false;
        }
        Client.pause(next);
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
        return true;
    }
}
