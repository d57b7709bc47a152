package dev.drover.cli.local;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;

/** {@code drover up} and {@code down}, and the two daemons' places in the help. */
public final class LocalCommands {
    private static final Option FOREGROUND =
            Option.flag("--foreground", "Stay, restart what dies, and stop the cluster on Ctrl-C or SIGTERM");
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);

    private LocalCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "up",
                        "Start a cluster on this machine, or resume it with the options that it remembers",
                        "--cpus 8 --memory 16G",
                        LocalCommands::up,
                        options()),
                Command.of(
                        "down",
                        "Stop this machine's cluster and its work, keeping disks and the queue",
                        "",
                        LocalCommands::down,
                        DataDir.OPTION),
                daemon("server", "Run one control-plane node"),
                daemon("agent", "Run the node agent"));
    }

    public static Option[] options() {
        return new Option[] {
            DataDir.OPTION,
            Settings.PORT,
            Settings.CPUS,
            Settings.MEMORY,
            Settings.GPUS,
            Settings.ACCELERATOR,
            Settings.LIBVIRT,
            Settings.DATABASE,
            FOREGROUND
        };
    }

    public static Running start(Invocation call) throws IOException {
        Document given = Settings.given(call);
        DataDir dir = DataDir.of(call);
        dir.create();
        try (FileChannel turn = dir.takeTurn(call.terminal())) {
            return new LocalCluster(dir, call.terminal()).up(given);
        }
    }

    /** With {@code --foreground}, returns only when someone else has taken the cluster down. */
    public static void stayIfAsked(Invocation call) throws IOException {
        if (!call.arguments().has(FOREGROUND)) {
            return;
        }
        DataDir dir = DataDir.of(call);
        Terminal terminal = call.terminal();
        // A file lock belongs to the whole process, so the watch and the hook take turns among themselves first.
        Object inTurn = new Object();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            synchronized (inTurn) {
                Runtime.getRuntime().halt(stop(dir, terminal));
            }
        }));
        terminal.note("Press Ctrl-C to stop the cluster.");
        for (boolean up = true; up; ) {
            Client.pause(WATCH_INTERVAL);
            synchronized (inTurn) {
                up = keepUp(dir, terminal);
            }
        }
    }

    private static boolean keepUp(DataDir dir, Terminal terminal) throws IOException {
        try (FileChannel turn = dir.takeTurn(terminal)) {
            LocalCluster cluster = new LocalCluster(dir, terminal);
            if (cluster.isDown()) {
                return false;
            } else if (!cluster.isRunning()) {
                terminal.note("The server or the agent has ended. Starting it again.");
                cluster.up(Document.empty());
            }
            return true;
        }
    }

    /** The launcher starts these as programs of their own, so the action is reached only by a misplaced option. */
    private static Command daemon(String name, String summary) {
        return Command.of(name, summary, "--help", call -> {
            throw Failure.usage("'" + name + "' must be the first argument. See 'drover " + name + " --help'.");
        });
    }

    private static int up(Invocation call) throws IOException {
        Running cluster = start(call);
        Document result = Document.empty()
                .with("url", cluster.endpoint().url())
                .with("config", cluster.clientFile().toString())
                .with("host", cluster.host());
        call.print(
                result,
                unused -> cluster.describe()
                        + cluster.export(call.environment())
                                .map(line -> "To use it: " + line + "\n")
                                .orElse(""));
        stayIfAsked(call);
        return 0;
    }

    private static int down(Invocation call) {
        DataDir dir = DataDir.of(call);
        if (!dir.exists()) {
            call.terminal().note("There is no cluster in " + dir.root() + ".");
            return 0;
        }
        return stop(dir, call.terminal());
    }

    private static int stop(DataDir dir, Terminal terminal) {
        try (FileChannel turn = dir.takeTurn(terminal)) {
            if (!new LocalCluster(dir, terminal).down()) {
                return Failure.FAILED;
            }
            terminal.note("Drover is down. Its data stays in " + dir.root());
            return 0;
        } catch (IOException e) {
            terminal.error("Cannot stop the cluster: " + Failure.describe(e) + ".");
            return Failure.FAILED;
        }
    }
}
