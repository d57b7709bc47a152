package dev.drover.cli.command.status;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Table;
import java.util.List;

/** {@code drover scheduler}, {@code events} and {@code audit}. */
public final class ClusterCommands {
    private ClusterCommands() {}

    public static List<Command> table() {
        return List.of(
                scheduler("pause", "Stop placing work; what runs keeps running"),
                scheduler("resume", "Place work again"),
                scheduler("status", "Show whether work is being placed, and how much waits"),
                EventFeed.command(),
                Command.of(
                        "audit",
                        "Show who changed users, tokens, hosts' credentials, images and networks",
                        "",
                        ClusterCommands::audit));
    }

    private static Command scheduler(String verb, String summary) {
        return Command.of("scheduler " + verb, summary, "", call -> {
            call.print(
                    call.client()
                            .send(verb.equals("status") ? Request.get("scheduler") : Request.post("scheduler", verb)),
                    ClusterCommands::status);
            return 0;
        });
    }

    private static Table status(Document scheduler) {
        return new Table()
                .field("Scheduler", scheduler.is("paused") ? "paused" : "running")
                .field("Waiting jobs", scheduler.text("waitingJobs"))
                .field("Waiting VMs", scheduler.text("waitingVms"));
    }

    private static int audit(Invocation call) {
        call.print(call.client().list(Request.get("audit")), notes -> {
            Table table = new Table().row("AT", "BY", "ACTION", "SUBJECT");
            notes.forEach(
                    note -> table.row(note.text("at"), note.text("by"), note.text("action"), note.text("subject")));
            return table;
        });
        return 0;
    }
}
