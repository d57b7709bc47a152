package dev.drover.cli.command.storage;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import java.util.List;

/** {@code drover volume}. */
public final class VolumeCommands {
    private static final Option SIZE = Option.of("--size", "SIZE", "Its size (required)");
    private static final Option DATASTORE = Option.of(
            "--datastore", "NAME", "Where it is kept (default local: on the host of the first VM that has it)");
    private static final Option OWNER = Option.of("--owner", "USER", "Whose it is (default: yours)");

    private VolumeCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "volume create NAME",
                        "Add a blank disk that outlives the VMs that it is attached to",
                        "data --size 100G",
                        VolumeCommands::create,
                        SIZE,
                        DATASTORE),
                Command.of("volume list", "List your volumes", "", call -> {
                    call.print(call.client().list(Request.get("volumes")), VolumeCommands::volumes);
                    return 0;
                }),
                Command.of(
                        "volume show NAME...",
                        "Show volumes",
                        "data",
                        call -> Each.run(
                                call,
                                name -> send(call, Request.get("volumes", name)),
                                volume -> volumes(List.of(volume))),
                        OWNER),
                Command.of(
                        "volume delete NAME...",
                        "Remove volumes that are attached to no VM, with their data",
                        "data",
                        call -> Each.run(
                                call,
                                name -> send(call, Request.delete("volumes", name))
                                        .with("name", name),
                                gone -> "Volume " + gone.text("name") + " is deleted\n"),
                        OWNER));
    }

    private static int create(Invocation call) {
        Arguments given = call.arguments();
        if (!given.has(SIZE)) {
            throw Failure.usage("A volume needs a size. Give one, as in --size 100G.");
        }
        Document spec = Document.empty()
                .with("name", call.operand(0))
                .with("sizeBytes", given.read(SIZE, Values::memory))
                .with("datastore", given.text(DATASTORE));
        call.print(call.client().send(Request.post("volumes").body(spec)), volume -> volume.text("name") + "\n");
        return 0;
    }

    private static Document send(Invocation call, Request request) {
        return call.client().send(request.query("owner", call.arguments().text(OWNER)));
    }

    private static Table volumes(List<Document> volumes) {
        Table table = new Table().row("NAME", "OWNER", "SIZE", "DATASTORE", "HOST", "VM");
        volumes.forEach(volume -> table.row(
                volume.text("name"),
                volume.text("owner"),
                Cells.size(volume, "sizeBytes"),
                volume.text("datastore"),
                volume.find("host"),
                volume.find("vm")));
        return table;
    }
}
