package dev.drover.cli.command.scheduler;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.function.Function;

/** {@code drover resource}. */
public final class ResourceCommands {
    private static final Option COUNT = Option.of("--count", "N", "How many the whole cluster has");

    private ResourceCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "resource create NAME",
                        "Add a pool that the whole cluster draws on, such as a licence",
                        "matlab --count 20",
                        call -> put(call, Request.post("resources"), pool -> pool.text("name") + "\n"),
                        COUNT),
                Command.of(
                        "resource set NAME",
                        "Change how many a pool has. Work that has some goes on",
                        "matlab --count 25",
                        call -> put(call, Request.put("resources", call.operand(0)), ResourceCommands::details),
                        COUNT),
                Command.of("resource list", "List the pools, and what hosts have by name", "", ResourceCommands::list),
                Command.of(
                        "resource show NAME...",
                        "Show a resource, and for a pool who has it",
                        "matlab",
                        call -> Each.run(
                                call,
                                name -> call.client().send(Request.get("resources", name)),
                                ResourceCommands::details)),
                Command.of(
                        "resource events NAME",
                        "Show a pool's history",
                        "matlab",
                        call -> Each.events(call, "resources")),
                Command.of(
                        "resource delete NAME...",
                        "Delete pools of which no work has any",
                        "matlab",
                        call -> Each.delete(call, "resources", "Resource")));
    }

    private static int put(Invocation call, Request request, Function<Document, Object> forPeople) {
        Long count = call.arguments().read(COUNT, Values.whole(0, Checks.MOST_BYTES));
        if (count == null) {
            throw Failure.usage("It does not say how many there are. Give --count.");
        }
        call.print(
                call.client()
                        .send(request.body(
                                Document.empty().with("name", call.operand(0)).with("count", count))),
                forPeople);
        return 0;
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("resources")), all -> {
            Table table = new Table().row("NAME", "SCOPE", "COUNT", "USED");
            all.forEach(resource -> table.row(
                    resource.text("name"),
                    resource.text("scope"),
                    amount(resource, "count"),
                    amount(resource, "used")));
            return table;
        });
        return 0;
    }

    private static String amount(Document resource, String field) {
        return resource.text("name").equals(Resources.SCRATCH)
                ? Cells.size(resource.number(field))
                : resource.text(field);
    }

    private static Table details(Document resource) {
        return new Table()
                .field("Name", resource.text("name"))
                .field("Scope", resource.text("scope"))
                .field("Count", amount(resource, "count"))
                .field("Used", amount(resource, "used"))
                .field("Held by", Cells.joined(resource.list("holders", String.class), ", "));
    }
}
