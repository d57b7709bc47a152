package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.command.job.SessionCommands;
import dev.drover.cli.command.job.Submission;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.reading.Reading;
import dev.drover.cli.reading.Site;
import dev.drover.cli.slurm.SbatchOptions;
import dev.drover.cli.slurm.SlurmScript;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.RawBytes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The part of {@code srun} and {@code salloc} that needs the servers: it gets them a job, or finds the one that they name.
 * It prints fields that each end with a NUL: the job's first {@code host}, and the variables to {@code unset} and to set.
 */
final class Allocations {
    private static final List<String> DESCRIBE = List.of(
            "/bin/sh", "-c", "read -r line <\"$DROVER_STEP_FILE\"; printf '%s\\0' \"$line\"; exec /usr/bin/env -0");

    /** Those that hold for the whole job, and not for one of its hosts or tasks. */
    private static final String OF_THE_JOB =
            "SLURM_(JOB.*|ARRAY_.*|NTASKS.*|NPROCS|NNODES|NODELIST|TASKS_PER_NODE|CPUS_PER_TASK|MEM_.*|SUBMIT_.*|CLUSTER_NAME)";

    private static final Duration BRIEF = Duration.ofSeconds(5);

    private Allocations() {}

    static int run(Invocation call, String program, List<String> words) {
        List<String> known = new ArrayList<>(SbatchOptions.TABLE.entries());
        known.addAll(List.of("jobid=", "immediate?"));
        LongOptions given = new LongOptions.Table(program, known).parse(words, 0, true);
        String named = given.text("jobid");
        if (named != null) {
            return describe(call, call.client().send(Request.get("jobs", named)).text("id"));
        }
        Consumer<String> tell =
                given.has("quiet") ? line -> {} : line -> call.terminal().note(program + ": " + line);
        Reading<Document> reading = Reading.of(
                "",
                Site.behind(call::client),
                warnings -> SlurmScript.allocation(
                        given.options().stream()
                                .filter(option -> !option.name().equals("--immediate"))
                                .toList(),
                        call.environment(),
                        warnings));
        reading.warnings().forEach(warning -> tell.accept("warning: " + warning));
        Document job = Submission.postOne(call.client(), reading.result());
        String id = job.text("id");
        AtomicBoolean settled = new AtomicBoolean();
        Runnable giveUp = () -> {
            if (!settled.getAndSet(true)) {
                SlurmCommands.told(call, program, () -> {
                    call.client().send(Request.post("jobs", id, "cancel").within(BRIEF, BRIEF));
                    tell.accept("Job allocation " + id + " has been revoked");
                    return 0;
                });
            }
        };
        Runtime.getRuntime().addShutdownHook(new Thread(giveUp));
        try {
            Optional.ofNullable(Submission.warning(job)).ifPresent(warning -> tell.accept("warning: " + warning));
            job = awaitStart(call, id, given.last("immediate"), tell);
            if (job.has("finishedAt")) {
                settled.set(true);
                throw Failure.failed(Workloads.JOBS.describe(job) + ".");
            }
            describe(call, id);
            settled.set(true);
            return 0;
        } finally {
            giveUp.run();
        }
    }

    private static Document awaitStart(
            Invocation call, String id, @Nullable Directive immediate, Consumer<String> tell) {
        long patience = immediate == null || immediate.value().isEmpty() ? 1 : immediate.whole(1, 300);
        Document job = call.client()
                .send(Request.get("jobs", id, "wait")
                        .query("state", "starting," + String.join(",", Workloads.JOB_BEGUN))
                        .query("timeoutSeconds", patience)
                        .waiting(Duration.ofSeconds(patience)));
        boolean waits = job.text("state").matches("queued|held");
        if (waits && immediate != null) {
            throw Failure.failed("Unable to allocate resources: Requested nodes are busy");
        } else if (waits) {
            tell.accept("job " + id + " queued and waiting for resources");
        }
        job = Workloads.JOBS.await(
                call.client(),
                Terminal.silent(),
                id,
                Workloads.JOB_BEGUN,
                Instant.now().plus(Workloads.FOR_EVER));
        if (waits && !job.has("finishedAt")) {
            tell.accept("job " + id + " has been allocated resources");
        }
        return job;
    }

    private static int describe(Invocation call, String id) {
        List<String> said = List.of(RawBytes.decode(SessionCommands.output(call.client(), id, DESCRIBE))
                .split("\0", -1));
        StringBuilder fields = new StringBuilder("host=" + said.get(0) + "\0");
        call.environment().variables().keySet().stream()
                .filter(name -> name.matches(OF_THE_JOB))
                .forEach(name -> fields.append("unset=" + name + "\0"));
        said.stream()
                .skip(1)
                .filter(variable -> variable.split("=", 2)[0].matches(OF_THE_JOB))
                .forEach(variable -> fields.append("env=" + variable + "\0"));
        byte[] bytes = RawBytes.encode(fields.toString());
        call.terminal().write(bytes, bytes.length);
        return 0;
    }
}
