package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What to alter of a job or an array. What is left out stays. Of a job that has started, only the walltime can be.
 *
 * @param reservation empty to take it away, like {@code qos}
 */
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
        @Nullable Boolean rerunOnSilence,
        @Nullable Tasks tasks,
        @Nullable String account,
        @Nullable String reservation,
        @Nullable String qos,
        @Nullable Boolean first) {
    /** Refuses a change that leaves a bad spec. */
    public JobSpec applyTo(JobSpec spec) {
        return uncheckedOn(spec).checked();
    }

    public JobSpec uncheckedOn(JobSpec spec) {
        return JobSpecBuilder.builder(spec)
                .name(or(name, spec.name()))
                .queue(or(queue, spec.queue()))
                .cpus(or(cpus, spec.cpus()))
                .memoryBytes(or(memoryBytes, spec.memoryBytes()))
                .gpus(or(gpus, spec.gpus()))
                .nodes(or(nodes, spec.nodes()))
                .walltimeSeconds(or(walltimeSeconds, spec.walltimeSeconds()))
                .priority(or(priority, spec.priority()))
                .notBefore(or(notBefore, spec.notBefore()))
                .retries(or(retries, spec.retries()))
                .requirements(or(requirements, spec.requirements()))
                .rank(or(rank, spec.rank()))
                .rerunnable(requireNonNullElse(rerunnable, spec.rerunnable()))
                .stdout(or(stdout, spec.stdout()))
                .stderr(or(stderr, spec.stderr()))
                .rerunOnSilence(or(rerunOnSilence, spec.rerunOnSilence()))
                .tasks(or(tasks, spec.tasks()))
                .account(or(account, spec.account()))
                .reservation("".equals(reservation) ? null : or(reservation, spec.reservation()))
                .qos("".equals(qos) ? null : or(qos, spec.qos()))
                .first(Boolean.FALSE.equals(first) ? null : or(first, spec.first()))
                .build();
    }

    /** What an alter came to, with the defaults that its queue filled in. */
    public static JobChange between(JobSpec before, JobSpec after) {
        return new JobChange(
                changed(before.name(), after.name()),
                changed(before.queue(), after.queue()),
                changed(before.cpus(), after.cpus()),
                changed(before.memoryBytes(), after.memoryBytes()),
                changed(before.gpus(), after.gpus()),
                changed(before.nodes(), after.nodes()),
                changed(before.walltimeSeconds(), after.walltimeSeconds()),
                changed(before.priority(), after.priority()),
                changed(before.notBefore(), after.notBefore()),
                changed(before.retries(), after.retries()),
                changed(before.requirements(), after.requirements()),
                changed(before.rank(), after.rank()),
                changed(before.rerunnable(), after.rerunnable()),
                changed(before.stdout(), after.stdout()),
                changed(before.stderr(), after.stderr()),
                changed(before.rerunOnSilence(), after.rerunOnSilence()),
                changed(before.tasks(), after.tasks()),
                changed(before.account(), after.account()),
                changed(or(before.reservation(), ""), or(after.reservation(), "")),
                changed(or(before.qos(), ""), or(after.qos(), "")),
                changed(or(before.first(), false), or(after.first(), false)));
    }

    private static <T> @Nullable T or(@Nullable T given, @Nullable T kept) {
        return given == null ? kept : given;
    }

    private static <T> @Nullable T changed(@Nullable T before, @Nullable T after) {
        return Objects.equals(before, after) ? null : after;
    }
}
