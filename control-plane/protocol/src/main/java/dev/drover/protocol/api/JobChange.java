package dev.drover.protocol.api;

import dev.drover.protocol.Cpus;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What to alter of a job or an array that has not started. What is left out stays. */
public record JobChange(
        @Nullable String name,
        @Nullable String queue,
        @Nullable Cpus cpus,
        @Nullable Long memoryBytes,
        @Nullable Integer gpus,
        @Nullable Integer nodes,
        @Nullable Long walltimeSeconds,
        @Nullable Integer priority,
        @Nullable Instant notBefore,
        @Nullable Integer retries,
        @Nullable String requirements,
        @Nullable String rank,
        @Nullable Boolean rerunnable,
        @Nullable String stdout,
        @Nullable String stderr,
        @Nullable Boolean rerunOnSilence) {
    /** Refuses a change that leaves a bad spec. */
    public JobSpec applyTo(JobSpec spec) {
        return JobDraft.change(spec, draft -> {
                    draft.name = name == null ? draft.name : name;
                    draft.queue = queue == null ? draft.queue : queue;
                    draft.cpus = cpus == null ? draft.cpus : cpus;
                    draft.memoryBytes = memoryBytes == null ? draft.memoryBytes : memoryBytes;
                    draft.gpus = gpus == null ? draft.gpus : gpus;
                    draft.nodes = nodes == null ? draft.nodes : nodes;
                    draft.walltimeSeconds = walltimeSeconds == null ? draft.walltimeSeconds : walltimeSeconds;
                    draft.priority = priority == null ? draft.priority : priority;
                    draft.notBefore = notBefore == null ? draft.notBefore : notBefore;
                    draft.retries = retries == null ? draft.retries : retries;
                    draft.requirements = requirements == null ? draft.requirements : requirements;
                    draft.rank = rank == null ? draft.rank : rank;
                    draft.stdout = stdout == null ? draft.stdout : stdout;
                    draft.stderr = stderr == null ? draft.stderr : stderr;
                    draft.rerunnable = rerunnable == null ? draft.rerunnable : rerunnable;
                    draft.rerunOnSilence = rerunOnSilence == null ? draft.rerunOnSilence : rerunOnSilence;
                })
                .checked();
    }
}
