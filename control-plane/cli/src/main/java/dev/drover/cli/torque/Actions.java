package dev.drover.cli.torque;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.pbs.PbsOptions;
import dev.drover.cli.pbs.TorqueId;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.reading.Site;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.job.ArrayIndices;
import java.util.List;

/** {@code qdel}, {@code qhold}, {@code qrls} and {@code qalter}, which are silent when they succeed. */
final class Actions {
    private static final int MOST_MEMBERS = 10_000;

    private Actions() {}

    static int run(Invocation call, ShortOptions given, String command, String verb) {
        Directive types = given.last('h');
        if (types != null && !types.value().matches("[uos]+")) {
            throw Failure.usage("-h takes the letters u, o and s.");
        }
        Directive range = given.last('t');
        ArrayIndices indices =
                range == null ? null : ArrayIndices.parse(range.array().text("indices"));
        if (indices != null && indices.size() > MOST_MEMBERS) {
            throw Failure.usage("-t names over " + MOST_MEMBERS + " members. Name fewer, or the whole array.");
        }
        List<String> operands =
                verb.equals("cancel") && given.operands().equals(List.of("all")) ? own(call.client()) : required(given);
        if (indices != null) {
            operands = operands.stream()
                    .flatMap(array -> indices.from(0)
                            .mapToObj(index -> array.replaceFirst("^(\\d+)(\\[])?", "$1[" + index + "]")))
                    .toList();
        }
        return TorqueStatus.ofEach(
                call, command, operands, word -> call.client().send(Request.post("jobs", id(word), verb)));
    }

    private static List<String> own(Client client) {
        String user = client.ownName();
        return client
                .list(Request.get("jobs")
                        .query("owner", user)
                        .query("finishedWithinSeconds", 0)
                        .query("brief", true))
                .stream()
                .filter(job -> !job.has("finishedAt"))
                .map(TorqueId::of)
                .toList();
    }

    private static List<String> required(ShortOptions given) {
        if (given.operands().isEmpty()) {
            throw Failure.usage("No job is named. Give an id, such as 41.");
        }
        return given.operands();
    }

    private static String id(String word) {
        String id = TorqueId.parse(word);
        if (id == null) {
            throw TorqueStatus.unknownJob(word);
        }
        return id;
    }

    static int alter(Invocation call, ShortOptions given) {
        List<Directive> options = given.options().stream()
                .filter(option -> !option.name().equals("-h"))
                .toList();
        String hold = given.text('h');
        if (given.options().isEmpty() || (hold != null && !hold.matches("n|[uos]+"))) {
            throw Failure.usage("Say what to alter; -h takes u, o, s or n. See qalter --help.");
        }
        for (Directive option : options) {
            if (!option.name().matches("-[lNqparoemM]")) {
                throw new Fault(0, option.name() + " cannot be altered. Delete the job, and submit it again.");
            }
        }
        return TorqueStatus.ofEach(call, "qalter", required(given), word -> {
            Document spec = call.client().send(Request.get("jobs", id(word))).object("spec");
            Document size = Document.empty()
                    .with("nodes", spec.fields().get("nodes"))
                    .with("cpus", spec.fields().get("cpus"))
                    .with("tasks", spec.fields().get("tasks"));
            Warnings warnings = new Warnings(Site.behind(call::client));
            Document change = new PbsOptions(call.environment(), warnings).over(size, options);
            if (change.has("exclusive")) {
                throw new Fault(0, "The placement cannot be altered. Delete the job, and submit it again.");
            }
            if (change.has("resources")) {
                throw new Fault(0, "Named resources cannot be altered. Delete the job, and submit it again.");
            }
            // Torque's mem is for the whole job, and a spec's for each chunk.
            long before = new TorqueJob(Document.empty().with("spec", spec)).nodes();
            long after = new TorqueJob(Document.empty().with("spec", change)).nodes();
            if (spec.has("memoryBytes") && !change.has("memoryBytes") && before != after) {
                change = change.with("memoryBytes", (spec.number("memoryBytes") * before + after - 1) / after)
                        .with(
                                "tasks",
                                change.has("tasks") ? change.object("tasks").with("memoryEach", true) : null);
            }
            // Sending back what was only read would undo an alter that came in between.
            for (String field : size.fields().keySet()) {
                change = change.text(field).equals(size.text(field)) ? change.without(field) : change;
            }
            warnings.texts().forEach(warning -> call.terminal().note("qalter: warning: " + warning));
            if (!options.isEmpty()) {
                call.client().send(Request.post("jobs", id(word), "alter").body(change));
            }
            if (hold != null) {
                call.client().send(Request.post("jobs", id(word), hold.equals("n") ? "release" : "hold"));
            }
        });
    }
}
