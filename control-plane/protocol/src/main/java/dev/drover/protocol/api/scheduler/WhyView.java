package dev.drover.protocol.api.scheduler;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why work waits, by the scheduler's own values. Each host is counted once, under the first thing that rules it out.
 *
 * @param placeInLine from 1, as the line stands now; absent beyond 10,000
 * @param estimatedStartAt if all that runs or is ahead of it takes its whole walltime; absent if some of that has none,
 *     or the scheduler is paused
 */
public record WhyView(
        String id,
        String state,
        @Nullable String reason,
        List<Ruling> rulings,
        @Nullable Integer placeInLine,
        @Nullable Instant estimatedStartAt) {
    /** The hosts that are named are the first few. */
    public record Ruling(String cause, int count, List<String> hosts) {}
}
