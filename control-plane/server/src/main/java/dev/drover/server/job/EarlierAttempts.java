package dev.drover.server.job;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.Usage;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a job's earlier attempts.
 *
 * @param failedLaunches how many of them hosts failed to launch, since it was submitted or last released
 * @param failedStarts since it last started or was retried. It is not placed on those hosts
 */
public record EarlierAttempts(
        @Nullable Usage usage,
        int failedLaunches,
        int retries,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<FailedStart> failedStarts) {
    static final EarlierAttempts NONE = new EarlierAttempts(null, 0, 0, List.of());

    /** Past this, the fault may lie with the job after all, and it would set every host aside in turn. */
    static final int MOST_FAILED_LAUNCHES = 10;

    public EarlierAttempts {
        failedStarts = requireNonNullElse(failedStarts, List.of());
    }

    EarlierAttempts plus(@Nullable Usage spent) {
        return new EarlierAttempts(Usage.sum(usage, spent), failedLaunches, retries, failedStarts);
    }

    EarlierAttempts retried() {
        return new EarlierAttempts(usage, failedLaunches, retries + 1, List.of());
    }

    EarlierAttempts withFailedLaunches(int count) {
        return new EarlierAttempts(usage, count, retries, failedStarts);
    }

    EarlierAttempts withFailedStarts(List<FailedStart> next) {
        return new EarlierAttempts(usage, failedLaunches, retries, next);
    }

    @Nullable
    Instant failedStartsLapseAt() {
        return failedStarts.isEmpty()
                ? null
                : failedStarts.get(failedStarts.size() - 1).at().plus(FailedStart.REMEMBERED);
    }

    boolean isHopeless() {
        return failedLaunches >= MOST_FAILED_LAUNCHES;
    }
}
