package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Document;
import dev.drover.protocol.HostList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A step of a job. Its script counts as the step {@code batch}. */
record SlurmStep(SlurmJob job, String number, Document step) {
    private static final String BATCH = "batch";

    static List<SlurmStep> of(SlurmJob job) {
        if (!job.job().has("startedAt")) {
            return List.of();
        }
        List<SlurmStep> steps = new ArrayList<>();
        if (!job.isAllocation()) {
            steps.add(new SlurmStep(
                    job,
                    BATCH,
                    job.job()
                            .with(Document.empty()
                                    .with("name", BATCH)
                                    .with("hosts", job.job().text("host"))
                                    .with("tasks", 1)
                                    .with("cpus", job.ofFirstHost("cpus")))));
        }
        job.job()
                .list("steps", Document.class)
                .forEach(step -> steps.add(new SlurmStep(job, step.text("number"), step)));
        return steps;
    }

    /** One that outlasted its job was killed with it. */
    @Nullable
    Instant end() {
        return (step.has("finishedAt") ? step : job.job()).time("finishedAt");
    }

    long elapsed() {
        return SlurmJob.secondsBetween(step.time("startedAt"), end());
    }

    SlurmState state() {
        if (number.equals(BATCH)) {
            return job.state() == SlurmState.TIMEOUT
                            || job.state() == SlurmState.PREEMPTED
                            || job.state() == SlurmState.NODE_FAIL
                    ? SlurmState.CANCELLED
                    : job.state();
        } else if (!step.has("finishedAt")) {
            return job.state().isLive() ? SlurmState.RUNNING : SlurmState.CANCELLED;
        }
        return step.has("signal")
                ? SlurmState.CANCELLED
                : step.number("exitCode") == 0 ? SlurmState.COMPLETED : SlurmState.FAILED;
    }

    /** The script's is what the job used outside its other steps. */
    double cpuSeconds() {
        double ofOthers = !number.equals(BATCH)
                ? 0
                : job.job().list("steps", Document.class).stream()
                        .mapToDouble(other -> other.object("usage").real("cpuSeconds"))
                        .sum();
        return Math.max(0, step.object("usage").real("cpuSeconds") - ofOthers);
    }

    long memory() {
        if (number.equals(BATCH)) {
            return job.ofFirstHost("memoryBytes");
        }
        return job.origin().has("memoryPerCpuBytes")
                ? job.leastMemory() * step.number("cpus")
                : job.leastMemory() * nodes();
    }

    long nodes() {
        return HostList.expand(step.text("hosts")).size();
    }
}
