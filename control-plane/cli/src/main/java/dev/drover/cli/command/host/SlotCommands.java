package dev.drover.cli.command.host;

import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.Views;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.util.ArrayList;
import java.util.List;

/** {@code drover slot}. */
public final class SlotCommands {
    private SlotCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "slot list",
                        "List the places where work runs, with their load",
                        "--host local",
                        SlotCommands::list,
                        SharedOptions.HOST),
                Command.of(
                        "slot show SLOT...",
                        "Show a slot, its recent load and the processes counted",
                        "local/1",
                        SlotCommands::show),
                Command.of(
                        "slot events SLOT",
                        "Show a slot's history, with the reason for each change",
                        "local/1",
                        SlotCommands::events));
    }

    private static int list(Invocation call) {
        Request request = Request.get("slots").query("host", call.arguments().text(SharedOptions.HOST));
        call.print(call.client().list(request), SlotViews::slots);
        return 0;
    }

    private static int show(Invocation call) {
        return Each.run(call, id -> call.client().send(get(id)), SlotViews::slot);
    }

    private static int events(Invocation call) {
        call.print(call.client().list(get(call.operand(0), "events")), Views::history);
        return 0;
    }

    private static Request get(String id, String... below) {
        String[] parts = id.split("/", -1);
        if (parts.length != 2 || parts[0].isEmpty() || parts[1].isEmpty()) {
            throw Failure.failed("'" + id + "' is not a slot's id. Write it like local/1.");
        }
        List<String> segments = new ArrayList<>(List.of("slots", parts[0], parts[1]));
        segments.addAll(List.of(below));
        return Request.get(segments.toArray(String[]::new));
    }
}
