package dev.drover.cli.torque;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.BatchSystem;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code pbsnodes}. It shows what was last heard of each host, and asks none. */
final class Pbsnodes {
    private static final Map<String, String> STATES_LISTED = Map.of(
            "all",
            ".*",
            "active",
            "job-exclusive|busy",
            "up",
            "free|job-exclusive|busy",
            "free",
            "free",
            "busy",
            ".*busy.*",
            "offline",
            ".*offline.*",
            "down",
            ".*down.*",
            "unknown",
            ".*state-unknown.*");

    private Pbsnodes() {}

    static int run(Invocation call, ShortOptions given) {
        List<String> named = new ArrayList<>(given.operands());
        String wanted = given.has('l') && !named.isEmpty() && STATES_LISTED.containsKey(named.get(0))
                ? STATES_LISTED.get(named.remove(0))
                : ".*(down|offline).*";
        List<Document> hosts = chosen(call.client().list(Request.get("hosts")), named);
        if (Stream.of('o', 'c', 'r', 'N').anyMatch(given::has)) {
            if (named.isEmpty()) {
                throw Failure.usage("No host is named. Give one after the options.");
            }
            hosts.forEach(host -> change(call.client(), host.text("name"), given));
        } else if (given.has('l')) {
            for (Document host : hosts) {
                if (state(host).matches(requireNonNull(wanted))) {
                    call.terminal()
                            .println((Text.padded(host.text("name"), 20) + " " + Text.padded(state(host), 26) + " "
                                            + (given.has('n') ? Text.harmless(host.text("note")) : ""))
                                    .stripTrailing());
                }
            }
        } else {
            Map<String, List<Document>> slots = call.client().list(Request.get("slots")).stream()
                    .collect(Collectors.groupingBy(slot -> slot.text("host")));
            Function<Document, Attributes> described =
                    host -> describe(host, slots.getOrDefault(host.text("name"), List.of()));
            call.terminal()
                    .print(
                            given.has('x')
                                    ? Attributes.document(hosts.stream()
                                            .map(host -> described.apply(host).xml("Node", "name", host.text("name"))))
                                    : hosts.stream()
                                            .map(host -> described.apply(host).text(host.text("name"), "     ", false))
                                            .collect(Collectors.joining()));
        }
        return 0;
    }

    private static List<Document> chosen(List<Document> all, List<String> named) {
        List<Document> chosen = new ArrayList<>(named.isEmpty() ? all : List.of());
        for (String word : named) {
            if (!chosen.addAll(all.stream()
                    .filter(host -> word.startsWith(":")
                            ? word.equals(":ALL") || host.object("labels").has(word.substring(1))
                            : host.text("name").equals(word))
                    .toList())) {
                throw Failure.failed("Unknown node " + Checks.shortened(word) + ". See pbsnodes -a.");
            }
        }
        return chosen;
    }

    private static void change(Client client, String host, ShortOptions given) {
        if (given.has('o') || given.has('c') || given.has('r')) {
            client.send(Request.post("hosts", host, given.has('o') ? "drain" : "resume")
                    .body(Document.empty()));
        }
        String note = given.text('N');
        if (note != null) {
            client.send(Request.post("hosts", host, "note")
                    .body(Document.empty().with("text", note.equals("n") ? "" : note)));
        }
    }

    private static String state(Document host) {
        List<String> states = new ArrayList<>();
        if (host.text("state").matches("suspect|down")) {
            states.add("down");
        }
        if (host.is("draining")) {
            states.add("offline");
        }
        if (host.object("allocated").real("cpus") >= host.object("capacity").real("cpus")
                && host.object("capacity").real("cpus") > 0) {
            states.add("job-exclusive");
        }
        if (host.is("ownerPresent")) {
            states.add("busy");
        }
        return states.isEmpty() ? "free" : String.join(",", states);
    }

    private static Attributes describe(Document host, List<Document> slots) {
        Document capacity = host.object("capacity");
        StringJoiner jobs = new StringJoiner(",");
        long core = 0;
        for (Document slot : slots) {
            long cores = slot.has("workload")
                    ? (long) Math.ceil(slot.object("resources").real("cpus"))
                    : 0;
            if (slot.text("workload").startsWith("job/")) {
                jobs.add(TorqueJob.range(core, cores) + "/"
                        + BatchSystem.torqueId(slot.text("workload").substring("job/".length())));
            }
            core += cores;
        }
        Document labels = host.object("labels");
        String properties = labels.fields().keySet().stream()
                .map(key -> labels.text(key).equals("true") ? key : key + "=" + labels.text(key))
                .collect(Collectors.joining(","));
        return new Attributes()
                .put("state", state(host))
                .put("power_state", host.text("state").equals("asleep") ? "Sleep" : "Running")
                .put("np", capacity.number("cpus"))
                .put("properties", properties.isEmpty() ? null : properties)
                .put("ntype", "cluster")
                .put("jobs", jobs.length() == 0 ? null : jobs)
                .put(
                        "status",
                        "rectime="
                                + requireNonNullElse(host.time("observedAt"), Instant.EPOCH)
                                        .getEpochSecond() + ",opsys=linux,ncpus=" + capacity.number("cpus")
                                + ",physmem=" + capacity.number("memoryBytes") / 1024 + "kb"
                                + (host.has("totalLoad")
                                        ? ",loadave=" + Math.round(host.real("totalLoad") * 100) / 100.0
                                        : ""))
                .put("note", host.find("note"))
                .put("gpus", capacity.number("gpus") == 0 ? null : capacity.number("gpus"));
    }
}
