package dev.drover.cli.command.host;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.Views;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.protocol.api.Checks;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** {@code drover host}. */
public final class HostCommands {
    private static final Option DEADLINE =
            Option.of("--deadline", "DURATION", "Evict what is still there after this long (default: let jobs finish)");

    private HostCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "host list",
                        "List the hosts, with what is allocated of their capacity",
                        "",
                        HostCommands::list),
                Command.of("host show HOST...", "Show a host and what it can run", "local", HostCommands::show),
                Command.of("host events HOST", "Show a host's history", "local", HostCommands::events),
                Command.of(
                        "host drain HOST...",
                        "Give a host no more work, and move its VMs to others",
                        "node7 --deadline 2h",
                        HostCommands::drain,
                        DEADLINE),
                Command.of(
                        "host resume HOST...",
                        "End a host's drain, and try one that was set aside at once",
                        "node7",
                        call -> act(call, "resume", Document.empty())),
                Command.of(
                        "host wake HOST...",
                        "Wake a host that is asleep or powered off",
                        "node7",
                        call -> act(call, "wake", Document.empty())),
                Command.of(
                        "host declare-off HOST...",
                        "Vouch that a silent host is powered off, so that its work is over",
                        "node7",
                        call -> act(call, "declare-off", Document.empty())),
                Command.of(
                        "host remove HOST...",
                        "Remove hosts that are not up, and have no work and no volumes",
                        "node7",
                        call -> Each.delete(call, "hosts", "Host")),
                Command.of(
                        "host label HOST KEY[=VALUE]...",
                        "Give a host labels, by which policies choose it; a bare key has the value true",
                        "local lab room=101",
                        HostCommands::label),
                Command.of(
                        "host note HOST [TEXT...]",
                        "Leave a note on a host; with no text, take the note away",
                        "node7 'new fan due'",
                        HostCommands::note),
                Command.of("host unlabel HOST KEY...", "Take labels from a host", "local room", HostCommands::unlabel));
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("hosts")), HostViews::hosts);
        return 0;
    }

    private static int show(Invocation call) {
        return Each.run(call, name -> call.client().send(Request.get("hosts", name)), HostViews::host);
    }

    private static int events(Invocation call) {
        call.print(call.client().list(Request.get("hosts", call.operand(0), "events")), Views::history);
        return 0;
    }

    private static int note(Invocation call) {
        call.print(
                call.client()
                        .send(Request.post("hosts", call.operand(0), "note")
                                .body(Document.empty()
                                        .with(
                                                "text",
                                                String.join(
                                                        " ", call.arguments().afterFirst())))),
                HostViews::host);
        return 0;
    }

    private static int drain(Invocation call) {
        return act(
                call,
                "drain",
                Document.empty().with("deadlineSeconds", call.arguments().read(DEADLINE, Values::seconds)));
    }

    private static int act(Invocation call, String action, Document body) {
        return Each.run(
                call,
                name -> call.client().send(Request.post("hosts", name, action).body(body)),
                host -> new Table()
                        .row("Host " + host.text("name") + " is " + host.text("state")
                                + (host.has("reason") ? ": " + host.text("reason") : "")));
    }

    private static int label(Invocation call) {
        Map<String, Object> labels = new LinkedHashMap<>();
        for (String label : call.arguments().afterFirst()) {
            String[] parts = label.split("=", 2);
            if (labels.put(parts[0], parts.length == 2 ? parts[1] : "true") != null) {
                throw Failure.usage("The label '" + Checks.shortened(parts[0]) + "' is given twice. Give it once.");
            }
        }
        return relabel(call, Document.empty().with("set", new Document(labels)));
    }

    private static int unlabel(Invocation call) {
        for (String key : call.arguments().afterFirst()) {
            if (key.contains("=")) {
                throw Failure.usage("'" + Checks.shortened(key) + "' has a value. Give the label's key alone.");
            }
        }
        return relabel(call, Document.empty().with("remove", call.arguments().afterFirst()));
    }

    private static int relabel(Invocation call, Document change) {
        call.print(
                call.client()
                        .send(Request.post("hosts", call.operand(0), "label").body(change)),
                HostViews::labelled);
        return 0;
    }
}
