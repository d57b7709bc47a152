package dev.drover.cli.command.job;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.Views;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.job.JobState;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;

/** {@code drover job}. */
public final class JobCommands {
    private static final Option ALL = Option.flag("--all", "Finished jobs too").or("-a");
    private static final Option STATE =
            Option.of("--state", "STATES", "Only those in these states, such as queued,held");
    private static final Option ARRAY =
            Option.of("--array", "JOB", "The members of this array that have been placed or changed");
    private static final Option STDERR = Option.flag("--stderr", "Its errors, if it was submitted with --stderr");

    private static final Option USER = Option.of("--user", "USER", "Only this user's");
    private static final Option QUEUE = Option.of("--queue", "QUEUE", "Only those in this queue");

    private JobCommands() {}

    public static List<Command> table() {
        return List.of(
                JobSubmit.command(),
                Command.of(
                        "job list",
                        "List the jobs that have not finished",
                        "--state failed",
                        JobCommands::list,
                        ALL,
                        STATE,
                        ARRAY,
                        USER,
                        QUEUE,
                        SharedOptions.HOST),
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
                        "Change jobs that have not started, or the members of an array that have not",
                        "41 --walltime 2h --queue long",
                        JobCommands::alter,
                        JobNeeds.and()),
                action("requeue", "Stop rerunnable jobs, and queue them again"),
                action("cancel", "End jobs, whether they wait or run"),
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

    private static int alter(Invocation call) {
        Document change = JobNeeds.over(Document.empty(), call.arguments());
        if (change.fields().isEmpty()) {
            throw Failure.usage("Nothing is to be altered. See 'drover job alter --help'.");
        }
        return Each.run(
                call, id -> call.client().send(Request.post("jobs", id, "alter").body(change)), Workloads.JOBS::line);
    }

    private static int list(Invocation call) {
        Arguments given = call.arguments();
        List<String> states = given.read(STATE, text -> Values.states(text, JobState.values()));
        if (states == null && !given.has(ALL) && !given.has(ARRAY)) {
            states = Arrays.stream(JobState.values())
                    .filter(state -> !state.isFinal())
                    .map(JobState::toString)
                    .toList();
        }
        Request request = Request.get("jobs")
                .query("state", states == null ? null : String.join(",", states))
                .query("array", given.text(ARRAY))
                .query("owner", given.text(USER))
                .query("queue", given.text(QUEUE))
                .query("host", given.text(SharedOptions.HOST));
        call.print(call.client().list(request), Views::jobs);
        return 0;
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
