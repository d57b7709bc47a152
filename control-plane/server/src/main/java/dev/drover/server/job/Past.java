package dev.drover.server.job;

import dev.drover.protocol.Usage;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a job's earlier attempts.
 *
 * @param failedLaunches how many of them hosts failed to launch, since it was submitted or last released
 */
public record Past(@Nullable Usage usage, int failedLaunches, int retries) {
    static final Past NONE = new Past(null, 0, 0);

    /** Past this, the fault may lie with the job after all, and it would set every host aside in turn. */
    static final int MOST_FAILED_LAUNCHES = 10;

    Past plus(@Nullable Usage spent) {
        return new Past(Usage.sum(usage, spent), failedLaunches, retries);
    }

    Past retried() {
        return new Past(usage, failedLaunches, retries + 1);
    }

    Past withFailedLaunches(int count) {
        return new Past(usage, count, retries);
    }

    boolean isHopeless() {
        return failedLaunches >= MOST_FAILED_LAUNCHES;
    }
}
