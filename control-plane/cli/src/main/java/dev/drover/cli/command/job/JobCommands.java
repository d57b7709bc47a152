package dev.drover.cli.command.job;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.SharingOptions;
import dev.drover.cli.command.Views;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import java.time.Instant;
import java.util.List;

/** {@code drover job}. */
public final class JobCommands {

    private static final Option STDERR = Option.flag("--stderr", "Its errors, if it was submitted with --stderr");

    private static final Option FIRST =
            Option.of("--first", "true|false", "As an operator, put it ahead of all other work");
    private static final Option FAILED = Option.flag(
            "--failed", "Run again, under the same id, a job that has failed or the failed members of an array");

    private JobCommands() {}

    public static List<Command> table() {
        return List.of(
                JobSubmit.command(),
                JobList.command(),
                Command.of("job show JOB...", "Show a job, an array or one member", "41.3", JobCommands::show),
                Command.of(
                        "job wait JOB...",
                        "Wait for jobs to end, and exit 0 only if all succeeded",
                        "41 42 --timeout 10m",
                        JobCommands::await,
                        SharedOptions.TIMEOUT),
                Command.of(
                        "job logs JOB",
                        "Print a job's output",
                        "-f 41",
                        JobCommands::logs,
                        SharedOptions.FOLLOW,
                        STDERR),
                Outputs.command(),
                Command.of("job events JOB", "Show a job's history", "41", Workloads.JOBS::events),
                Command.of("job why JOB...", "Say what keeps a job waiting", "41", Workloads.JOBS::why),
                Command.of(
                        "job alter JOB...",
                        "Change jobs or members of an array that have not started, or a running job's walltime",
                        "41 --walltime 2h --queue long",
                        JobCommands::alter,
                        JobNeeds.and(List.of(SharingOptions.ACCOUNT, SharingOptions.RESERVATION), FIRST)),
                Command.of(
                        "job requeue JOB...",
                        "Stop rerunnable jobs, and queue them again",
                        "41 --failed",
                        call -> Each.run(
                                call,
                                id -> call.client()
                                        .send(Request.post("jobs", id, "requeue")
                                                .query(
                                                        "failed",
                                                        call.arguments().has(FAILED) ? true : null)),
                                Workloads.JOBS::line),
                        FAILED),
                JobCancel.command(),
                ofRunning("suspend", "As an operator, freeze running jobs, which keep their slots"),
                ofRunning("resume", "Let jobs that an operator suspended go on"),
                action("hold", "Keep queued jobs from starting"),
                action("release", "Let held jobs start"));
    }

    private static Command action(String verb, String summary) {
        return Command.of(
                "job " + verb + " JOB...",
                summary,
                "41 42",
                call -> Each.run(call, id -> call.client().send(Request.post("jobs", id, verb)), Workloads.JOBS::line));
    }

    private static Command ofRunning(String verb, String summary) {
        return Command.of(
                "job " + verb + " JOB...",
                summary,
                "41 42",
                call -> Each.run(
                        call,
                        id -> {
                            Document job = call.client().send(Request.get("jobs", id));
                            ArrayMembers.each(call.client(), job, member -> Request.post("jobs", member, verb));
                            return call.client()
                                    .send(
                                            job.has("counts")
                                                    ? Request.get("jobs", job.text("id"))
                                                    : Request.post("jobs", job.text("id"), verb));
                        },
                        Workloads.JOBS::line));
    }

    private static int alter(Invocation call) {
        Document change = SharingOptions.over(JobNeeds.over(Document.empty(), call.arguments()), call.arguments())
                .with("first", call.arguments().read(FIRST, Values::truth));
        for (String field : List.of("reservation", "qos")) {
            change = change.with(field, change.text(field).equals("none") ? "" : null);
        }
        Document asked = change;
        if (change.fields().isEmpty()) {
            throw Failure.usage("Nothing is to be altered. See 'drover job alter --help'.");
        }
        return Each.run(call, id -> ArrayMembers.alter(call.client(), id, asked), Workloads.JOBS::line);
    }

    private static int show(Invocation call) {
        return Each.run(call, id -> call.client().send(Request.get("jobs", id)), Views::job);
    }

    private static int await(Invocation call) {
        Instant deadline = Workloads.deadline(call);
        return Each.run(
                call,
                id -> Outputs.fetchedIfHome(call, Workloads.JOBS.await(call, id, Workloads.JOB_ENDS, deadline)),
                job -> job.text("state").equals("succeeded"),
                Workloads.JOBS::line);
    }

    private static int logs(Invocation call) {
        return Workloads.copyLog(
                call,
                Request.get("jobs", call.operand(0), "logs")
                        .query("stderr", call.arguments().has(STDERR) ? true : null));
    }
}
