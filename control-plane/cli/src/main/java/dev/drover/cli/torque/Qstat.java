package dev.drover.cli.torque;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.job.Submission;
import dev.drover.cli.pbs.TorqueId;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.job.BatchSystem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code qstat}. */
final class Qstat {
    private Qstat() {}

    static int run(Invocation call, ShortOptions given) {
        boolean full = given.has('f') || given.has('x');
        Listing listing = new Listing(call.client(), !full, given.has('t'));
        if (given.has('q') || given.has('Q') || given.has('B')) {
            return queues(call, given, new Listing(call.client(), true, false));
        }
        String users = given.text('u');
        List<TorqueJob> jobs = new ArrayList<>(given.operands().isEmpty() ? listing.all(null, users) : List.of());
        int status = TorqueStatus.ofEach(call, "qstat", given.operands(), word -> {
            String id = TorqueId.parse(word);
            jobs.addAll(id != null ? listing.one(id) : listing.all(queue(word), users));
        });
        String letters = given.has('r') ? "RSE" : given.has('i') ? "QHW" : given.has('c') ? "QHWRSE" : "QHWRSEC";
        List<String> owners = Listing.owners(users);
        jobs.removeIf(job -> !letters.contains(job.state())
                || !(owners.isEmpty() || owners.contains(job.job().text("owner"))));
        boolean wide = !full && Stream.of('a', 'i', 'n', 'r', 'u').anyMatch(given::has);
        List<TorqueJob> shown = wide ? jobs : listing.withUsage(jobs);
        if (given.has('x')) {
            call.terminal()
                    .print(Attributes.document(
                            shown.stream().map(job -> Attributes.of(job).xml("Job", "Job_Id", job.id()))));
        } else if (full) {
            call.terminal()
                    .print(shown.stream()
                            .map(job -> Attributes.of(job).text("Job Id: " + job.id(), "    ", !given.has('1')))
                            .collect(Collectors.joining()));
        } else if (!shown.isEmpty()) {
            call.terminal().print(wide ? Layouts.wide(shown, given.has('n'), given.has('1')) : Layouts.jobs(shown));
            if (!Submission.streamsMingle()) {
                noteStale(call, shown);
            }
        }
        return status;
    }

    /** Tools parse the tables, which have no column for this, so it goes to stderr. */
    private static void noteStale(Invocation call, List<TorqueJob> jobs) {
        jobs.stream()
                .filter(job -> job.job().has("staleReason"))
                .collect(Collectors.groupingBy(
                        job -> job.job().text("staleReason"),
                        TreeMap::new,
                        Collectors.mapping(TorqueJob::id, Collectors.joining(", "))))
                .forEach((why, ids) -> call.terminal().note("qstat: " + ids + ": " + why));
    }

    /** From {@code queue}, {@code queue@server} or {@code @server}. */
    static @Nullable String queue(String destination) {
        return destination.startsWith("@") ? null : destination.replaceFirst("@.*", "");
    }

    private static int queues(Invocation call, ShortOptions given, Listing listing) {
        if (given.has('f') || given.has('x')) {
            throw Failure.usage("-f and -x are for jobs. See drover queue show.");
        }
        List<String> named = given.operands().stream()
                .filter(word -> !given.has('B'))
                .flatMap(word -> Stream.ofNullable(queue(word)))
                .toList();
        List<Document> queues = named.isEmpty()
                ? call.client().list(Request.get("queues"))
                : named.stream().map(listing::requireQueue).toList();
        Map<String, Map<String, Long>> counts = new HashMap<>();
        for (TorqueJob job : listing.all(null, null)) {
            Document states = job.job().has("counts")
                    ? job.job().object("counts")
                    : Document.empty().with(job.job().text("state"), 1);
            for (String state : states.fields().keySet()) {
                counts.computeIfAbsent(
                                given.has('B') ? BatchSystem.TORQUE_SERVER : job.queue(), first -> new HashMap<>())
                        .merge(new TorqueJob(job.job().with("state", state)).state(), states.number(state), Long::sum);
            }
        }
        call.terminal()
                .print(
                        given.has('B')
                                ? Layouts.server(counts.getOrDefault(BatchSystem.TORQUE_SERVER, Map.of()))
                                : given.has('q')
                                        ? Layouts.queues(queues, counts)
                                        : Layouts.queueCounts(queues, counts));
        return 0;
    }
}
