package dev.drover.protocol.api.job;

import dev.drover.protocol.Usage;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@code srun} or {@code pbsdsh} inside a job.
 *
 * @param hosts in Slurm's short form, such as {@code n[1-3]}
 * @param finishedAt absent while it runs, and if its job ended first
 * @param exitCode the highest of its tasks', as a shell gives it
 */
public record Step(
        int number,
        String name,
        String hosts,
        int tasks,
        int cpus,
        Instant startedAt,
        @Nullable Instant finishedAt,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        @Nullable Usage usage) {
    /** Of one attempt. Later steps run, but are not kept. */
    public static final int MOST_KEPT = 1000;

    public Step ended(Instant at, int code, @Nullable Integer killedBy, Usage used) {
        return new Step(number, name, hosts, tasks, cpus, startedAt, at, code, killedBy, used);
    }
}
