package dev.drover.cli.command.job;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.Views;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.protocol.api.job.JobState;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code job list}, and the filters that it shares with {@code job cancel}. */
final class JobList {
    static final Option STATE = Option.of("--state", "STATES", "Only those in these states, such as queued,held");
    static final Option USER = Option.of("--user", "USER", "Only this user's");
    static final Option ACCOUNT =
            Option.of("--account", "ACCOUNT", "Only those charged to this account, or to one below it");
    static final Option QUEUE = Option.of("--queue", "QUEUE", "Only those in this queue");
    static final List<String> LIVE = Arrays.stream(JobState.values())
            .filter(state -> !state.isFinal())
            .map(JobState::toString)
            .toList();

    private static final Option ALL = Option.flag("--all", "Finished jobs too").or("-a");
    private static final Option ARRAY = Option.of("--array", "JOB", "The members of this array");
    private static final Option SINCE = Option.of(
            "--since",
            "TIME",
            "Those that had not finished by then: 2030-01-31, or a duration before now. Implies --all");
    private static final Option UNTIL = Option.of(
            "--until", "TIME", "Those that had been submitted by then, or by the end of that day. Implies --all");
    private static final Option EFFICIENCY =
            Option.flag("--efficiency", "Show what finished jobs used of what they asked for, the most wasteful first");

    private JobList() {}

    static Command command() {
        return Command.of(
                "job list",
                "List the jobs that have not finished",
                "--since 30d --account physics --efficiency",
                JobList::run,
                ALL,
                STATE,
                ARRAY,
                USER,
                ACCOUNT,
                QUEUE,
                SharedOptions.HOST,
                SINCE,
                UNTIL,
                EFFICIENCY);
    }

    static @Nullable List<String> states(Arguments given) {
        return given.read(STATE, text -> Values.states(text, JobState.values()));
    }

    static Request request(Arguments given, @Nullable String owner, @Nullable List<String> states) {
        return Request.get("jobs")
                .query("state", states == null ? null : String.join(",", states))
                .query("owner", owner)
                .query("account", given.text(ACCOUNT))
                .query("queue", given.text(QUEUE))
                .query("host", given.text(SharedOptions.HOST))
                .query("since", given.read(SINCE, Values::pastTime))
                .query(
                        "until",
                        given.read(
                                UNTIL,
                                text -> Values.pastTime(
                                        text.matches("\\d{4}-\\d\\d-\\d\\d") ? text + "T23:59:59.999" : text)));
    }

    private static int run(Invocation call) {
        Arguments given = call.arguments();
        List<String> asked = states(given);
        boolean finishedToo = Stream.of(ALL, ARRAY, SINCE, UNTIL, EFFICIENCY).anyMatch(given::has);
        Request request = request(given, given.text(USER), asked != null || finishedToo ? asked : LIVE);
        if (!given.has(EFFICIENCY)) {
            call.print(
                    call.client()
                            .list(request.query("array", given.text(ARRAY))
                                    .query(
                                            "unplaced",
                                            (given.has(ARRAY) && !given.has(SharedOptions.HOST)) ? true : null)),
                    Views::jobs);
            return 0;
        }
        // An array's state says nothing of any one member's, and it is the members that use things.
        List<Document> jobs = call
                .client()
                .list(request(given, given.text(USER), null)
                        .query("array", given.text(ARRAY))
                        .query("brief", true))
                .stream()
                .flatMap(job -> job.has("counts")
                        ? call
                                .client()
                                .list(request.query("array", job.text("id")).query("brief", true))
                                .stream()
                        : Stream.of(job))
                .filter(job -> job.has("startedAt")
                        && job.has("finishedAt")
                        && (asked == null || asked.contains(job.text("state"))))
                .map(Efficiency::added)
                .sorted(Comparator.comparingDouble(
                        job -> -job.object("efficiency").real("idleCpuHours")))
                .toList();
        call.print(jobs, Efficiency::table);
        return 0;
    }
}
