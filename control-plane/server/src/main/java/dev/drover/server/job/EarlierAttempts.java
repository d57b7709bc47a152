package dev.drover.server.job;

import dev.drover.protocol.Usage;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a job's earlier attempts.
 *
 * @param failedLaunches how many of them hosts failed to launch, since it was submitted or last released
 */
public record EarlierAttempts(@Nullable Usage usage, int failedLaunches, int retries) {
    static final EarlierAttempts NONE = new EarlierAttempts(null, 0, 0);

    /** Past this, the fault may lie with the job after all, and it would set every host aside in turn. */
    static final int MOST_FAILED_LAUNCHES = 10;

    EarlierAttempts plus(@Nullable Usage spent) {
        return new EarlierAttempts(Usage.sum(usage, spent), failedLaunches, retries);
    }

    EarlierAttempts retried() {
        return new EarlierAttempts(usage, failedLaunches, retries + 1);
    }

    EarlierAttempts withFailedLaunches(int count) {
        return new EarlierAttempts(usage, count, retries);
    }

    boolean isHopeless() {
        return failedLaunches >= MOST_FAILED_LAUNCHES;
    }
}
