package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.util.List;
import java.util.function.Function;

/** {@code drover host}, {@code slot}, {@code scheduler} and {@code events}. */
public final class ClusterCommands {
    private ClusterCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "host list",
                        "List the hosts, with what is allocated of their capacity",
                        "",
                        ClusterCommands::hosts),
                Command.of("host show HOST...", "Show a host and what it can run", "local", ClusterCommands::host),
                Command.of(
                        "slot list",
                        "List the places where work runs",
                        "--host local",
                        ClusterCommands::slots,
                        Workloads.HOST),
                Command.of("slot show SLOT...", "Show a slot", "local/1", ClusterCommands::slot),
                scheduler("pause", "Stop placing work; what runs keeps running"),
                scheduler("resume", "Place work again"),
                scheduler("status", "Show whether work is being placed, and how much waits"),
                EventFeed.command());
    }

    private static Command scheduler(String verb, String summary) {
        return Command.of("scheduler " + verb, summary, "", call -> {
            call.print(
                    call.client()
                            .send(verb.equals("status") ? Request.get("scheduler") : Request.post("scheduler", verb)),
                    Views::scheduler);
            return 0;
        });
    }

    private static int hosts(Invocation call) {
        call.print(call.client().list(Request.get("hosts")), Views::hosts);
        return 0;
    }

    private static int host(Invocation call) {
        return Each.run(call, name -> call.client().send(Request.get("hosts", name)), Views::host);
    }

    private static int slots(Invocation call) {
        call.print(
                call.client()
                        .list(Request.get("slots")
                                .query("host", call.arguments().text(Workloads.HOST))),
                Views::slots);
        return 0;
    }

    private static int slot(Invocation call) {
        Function<String, Document> find = id -> {
            String[] parts = id.split("/", -1);
            if (parts.length != 2 || parts[0].isEmpty() || parts[1].isEmpty()) {
                throw Failure.failed("'" + id + "' is not a slot's id. Write it like local/1.");
            }
            return call.client().send(Request.get("slots", parts[0], parts[1]));
        };
        return Each.run(call, find, Views::slot);
    }
}
