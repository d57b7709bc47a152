package dev.drover.cli.command;

import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import java.util.List;

/** {@code drover scheduler} and {@code events}. */
public final class ClusterCommands {
    private ClusterCommands() {}

    public static List<Command> table() {
        return List.of(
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
}
