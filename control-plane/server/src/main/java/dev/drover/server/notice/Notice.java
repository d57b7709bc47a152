package dev.drover.server.notice;

import dev.drover.protocol.api.job.JobState;
import dev.drover.server.entity.Owned;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One thing to tell, as it is stored and as the webhook gets it.
 *
 * @param id the same each time that it is sent
 * @param subject the id of the job or the VM, or the host's name
 * @param counts for an array, how many members are in each state
 */
record Notice(
        String id,
        String event,
        Instant at,
        String kind,
        String subject,
        @Nullable String name,
        @Nullable String owner,
        String state,
        @Nullable String host,
        @Nullable String reason,
        @Nullable Integer exitCode,
        @Nullable Map<JobState, Integer> counts) {
    private static final int LONGEST_REASON = 500;

    static Notice of(String event, State about, Instant at, @Nullable String reason) {
        Summary summary = about.summary();
        return new Notice(
                UUID.randomUUID().toString(),
                event,
                at,
                summary.kind(),
                summary.id(),
                summary.name(),
                about instanceof Owned work ? work.owner() : null,
                summary.status(),
                summary.host(),
                reason == null
                        ? null
                        : reason.codePoints()
                                .limit(LONGEST_REASON)
                                .mapToObj(Character::toString)
                                .collect(Collectors.joining()),
                about instanceof Job job && job.outcome() != null
                        ? job.outcome().exitCode()
                        : null,
                about instanceof JobArray array ? array.view(null).counts() : null);
    }
}
