package dev.drover.server.notice;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Notices;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.entity.State;
import dev.drover.server.job.Job;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How much of its walltime a job has used, for the notices that it nears its limit. It stands still while the job is suspended.
 *
 * @param usedMillis up to {@code since}, which is absent while it stands still
 * @param told the share of the walltime, in per cent, up to which nothing is left to tell
 */
record Stopwatch(long usedMillis, @Nullable Instant since, int told) {
    static final String LIMIT = "limit-";

    /** Even one with no walltime is timed, since it may be given one. */
    static boolean times(State state) {
        return state instanceof Job job
                && (job.state() == JobState.RUNNING || job.state() == JobState.SUSPENDED)
                && marks(job).findAny().isPresent();
    }

    static boolean isAffected(State before, State after) {
        return times(before) != times(after)
                || (times(after)
                        && (((Job) before).state() != ((Job) after).state()
                                || walltimeMillis((Job) before) != walltimeMillis((Job) after)));
    }

    static Stopwatch startedAt(Instant start) {
        return new Stopwatch(0, start, 0);
    }

    /** A longer walltime brings back the marks that lie ahead again. */
    Stopwatch following(Job job, Instant at) {
        return new Stopwatch(used(at), job.state() == JobState.RUNNING ? at : null, Math.min(told, percent(job, at)));
    }

    @Nullable
    Instant due(Job job) {
        Instant from = since;
        return from == null || walltimeMillis(job) == 0
                ? null
                : marks(job)
                        .filter(mark -> mark > told)
                        .mapToObj(mark -> from.plusMillis(walltimeMillis(job) * mark / 100 - usedMillis))
                        .findFirst()
                        .orElse(null);
    }

    /** Of several marks that have passed untold, only the highest is worth telling. */
    Optional<String> event(Job job, Instant now) {
        return marks(job)
                .filter(mark -> mark > told && mark <= percent(job, now))
                .mapToObj(mark -> LIMIT + mark)
                .reduce((lower, higher) -> higher);
    }

    Stopwatch toldAt(Job job, Instant now) {
        return new Stopwatch(usedMillis, since, Math.max(told, percent(job, now)));
    }

    private int percent(Job job, Instant now) {
        return walltimeMillis(job) == 0 ? 0 : (int) Math.min(100, used(now) * 100 / walltimeMillis(job));
    }

    /** The start is by the host's clock, which may be ahead. */
    private long used(Instant now) {
        return usedMillis
                + (since == null ? 0 : Math.max(0, Duration.between(since, now).toMillis()));
    }

    private static long walltimeMillis(Job job) {
        return 1000 * requireNonNullElse(job.spec().walltimeSeconds(), 0L);
    }

    private static IntStream marks(Job job) {
        Notices asked = NoticeRules.asked(job);
        return asked == null
                ? IntStream.empty()
                : IntStream.of(50, 80, 90).filter(mark -> asked.events().contains(LIMIT + mark));
    }
}
