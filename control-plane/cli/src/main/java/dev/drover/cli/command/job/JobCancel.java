package dev.drover.cli.command.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code job cancel}: of the jobs that are named, or of those that pass its filters. */
final class JobCancel {
    private static final List<Option> FILTERS = List.of(
            Option.of("--user", "USER", "In place of ids: this user's jobs (default with another filter: your own)"),
            JobList.STATE,
            JobList.ACCOUNT,
            JobList.QUEUE);

    private JobCancel() {}

    static Command command() {
        return Command.of(
                "job cancel [JOB...]",
                "End jobs, whether they wait or run",
                "--user ada --state queued,held",
                JobCancel::run,
                FILTERS.toArray(new Option[0]));
    }

    private static int run(Invocation call) {
        Arguments given = call.arguments();
        if (given.operands().isEmpty() == FILTERS.stream().noneMatch(given::has)) {
            throw Failure.usage(
                    "Name the jobs, or choose them with --user or --state; one or the other. Usage: drover job cancel JOB...");
        } else if (!given.operands().isEmpty()) {
            return Each.run(call, id -> call.client().send(Request.post("jobs", id, "cancel")), Workloads.JOBS::line);
        }
        List<String> states = requireNonNullElse(JobList.states(given), JobList.LIVE);
        if (!JobList.LIVE.containsAll(states)) {
            throw Failure.usage("--state: a job that has ended cannot be cancelled. Choose from "
                    + String.join(", ", JobList.LIVE) + ".");
        }
        String owner = given.has(JobList.USER)
                ? given.text(JobList.USER)
                : call.client().ownName();
        List<Document> cancelled = new ArrayList<>();
        // Those that wait go first, or they would start as the others made room.
        List<Document> chosen =
                call.client().list(JobList.request(given, owner, JobList.LIVE).query("brief", true)).stream()
                        .flatMap(job -> within(call.client(), job, states))
                        .sorted(Comparator.comparing(job -> job.has("startedAt")))
                        .toList();
        for (Document job : chosen) {
            try {
                cancelled.add(call.client().send(Request.post("jobs", job.text("id"), "cancel")));
            } catch (Failure e) {
                // It may have ended by itself meanwhile.
                if (!"wrong-state".equals(e.code())) {
                    throw e;
                }
            }
        }
        call.print(
                cancelled,
                all -> all.isEmpty()
                        ? "No job of " + Text.harmless(String.valueOf(owner)) + "'s passes the filters"
                                + (given.has(JobList.USER) ? "" : ". For another user's, give --user") + "\n"
                        : all.stream().map(Workloads.JOBS::line).collect(Collectors.joining()));
        return 0;
    }

    /** An array goes as a whole only if all that is left of it is in one of the states. */
    private static Stream<Document> within(Client client, Document job, List<String> states) {
        if (!job.has("counts")) {
            return states.contains(job.text("state")) ? Stream.of(job) : Stream.empty();
        }
        List<String> left = JobList.LIVE.stream()
                .filter(state -> job.object("counts").number(state) > 0)
                .toList();
        return states.containsAll(left)
                ? Stream.of(job)
                : Collections.disjoint(states, left)
                        ? Stream.empty()
                        : client
                                .list(Request.get("jobs")
                                        .query("array", job.text("id"))
                                        .query("unplaced", true)
                                        .query("state", String.join(",", states))
                                        .query("brief", true))
                                .stream();
    }
}
