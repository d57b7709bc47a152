package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.command.job.Submission;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.reading.Reading;
import dev.drover.cli.reading.Site;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.slurm.SlurmScript;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.api.job.JobSpec;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** {@code sbatch}. */
final class Sbatch {
    private Sbatch() {}

    static int run(Invocation call, LongOptions given) {
        String wrapped = given.text("wrap");
        List<String> words = given.operands();
        if (wrapped != null && !words.isEmpty()) {
            throw Failure.failed(
                    "--wrap takes the place of a script. Quote the whole command, as in --wrap='echo hello'.");
        }
        SpecFile file = wrapped != null
                ? new SpecFile("-", "#!/bin/sh\n:\n" + wrapped + "\n")
                : SpecFile.readScript(
                        call.environment(),
                        words.isEmpty() ? "-" : words.get(0),
                        "Name a script, or send one to standard input.");
        Reading<Document> reading = Reading.of(
                wrapped == null ? file.name() : "",
                given.has("test-only") ? Site.UNASKED : Site.behind(call::client),
                warnings -> SlurmScript.settled(SlurmScript.read(file, given.options(), call.environment(), warnings)));
        Document spec = Submission.annotated(reading.result(), reading.warnings())
                .with("args", words.size() > 1 ? words.subList(1, words.size()) : null);
        if (wrapped != null && spec.text("name").equals("sbatch") && !given.has("job-name")) {
            spec = spec.with("name", "wrap");
        }
        Consumer<String> warn = given.has("quiet") || Submission.streamsMingle()
                ? warning -> {}
                : warning -> call.terminal().note("sbatch: warning: " + warning);
        reading.warnings().forEach(warn);
        if (given.has("test-only")) {
            Workloads.asServerReads(spec, JobSpec.class).checked();
            call.terminal().note("sbatch: The job is well formed, and was not submitted.");
            return 0;
        }
        Document job = Submission.postOne(call.client(), spec);
        Optional.ofNullable(Submission.warning(job)).ifPresent(warn);
        if (!given.has("quiet") || given.has("parsable")) {
            call.terminal().println((given.has("parsable") ? "" : "Submitted batch job ") + job.text("id"));
        }
        return given.has("wait") ? await(call, job.text("id")) : 0;
    }

    /** For an array, the highest status of its members. */
    private static int await(Invocation call, String id) {
        Document job = Workloads.JOBS.await(
                call.client(),
                Terminal.silent(),
                id,
                Workloads.JOB_ENDS,
                Instant.now().plus(Workloads.FOR_EVER));
        List<Document> failed = job.has("counts")
                ? call.client()
                        .list(Request.get("jobs")
                                .query("array", id)
                                .query("state", "failed")
                                .query("brief", true))
                : List.of(job);
        long highest = failed.stream()
                .mapToLong(each -> each.has("signal") ? 1 : each.number("exitCode"))
                .max()
                .orElse(0);
        return (int) Math.max(highest, job.text("state").equals("succeeded") ? 0 : 1);
    }
}
