package dev.drover.protocol.api.job;

import dev.drover.protocol.Usage;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job, an array or one of its members.
 *
 * @param exitCode as a shell gives it: 128 plus the signal for a job that was killed, 127 for a missing program
 * @param counts for an array, how many members are in each state
 * @param hosts for a job on several, all of them; {@code host} is the first, which runs its program
 * @param staleReason given only while its state may be out of date, because a host of its own or of a member is not answering
 * @param shares what its last attempt had on each host, if that was on several or is not simply what its spec asks for
 * @param steps its last attempt's. They are for its owner, and a list has them only if asked
 * @param unplaced for an array, the indices of the members that have yet to be placed
 * @param suspendedSeconds for how long its last attempt has been suspended, apart from the time since {@code suspendedAt}
 */
@RecordBuilder
public record JobView(
        String id,
        JobSpec spec,
        String owner,
        JobState state,
        @Nullable String reason,
        int attempt,
        @Nullable String host,
        @Nullable String slot,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        @Nullable Usage usage,
        Instant submittedAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,
        @Nullable Map<JobState, Integer> counts,
        @Nullable List<String> hosts,
        @Nullable String staleReason,
        @Nullable List<HostShare> shares,
        @Nullable List<Step> steps,
        @Nullable String unplaced,
        @Nullable Double suspendedSeconds,
        @Nullable Instant suspendedAt) {
    /** As it is shown to someone who may not see all of it. */
    public JobView with(JobSpec shownSpec, @Nullable String shownReason) {
        return JobViewBuilder.builder(this)
                .spec(shownSpec)
                .reason(shownReason)
                .steps(null)
                .build();
    }

    public JobView withStaleReason(@Nullable String why) {
        return JobViewBuilder.builder(this).staleReason(why).build();
    }
}
