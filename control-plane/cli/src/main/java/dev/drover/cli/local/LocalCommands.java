package dev.drover.cli.local;

import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.util.List;

/** {@code drover up} and {@code down}, and the two daemons' places in the help. */
public final class LocalCommands {
    private static final Option FOREGROUND =
            Option.flag("--foreground", "Stay, restart what dies, and stop the cluster on Ctrl-C or SIGTERM");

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
            Settings.COUNT_HYPERTHREADS,
            Settings.MAX_PROCESSES,
            Settings.CGROUPS,
            Settings.CONSOLE_DEVICES,
            Settings.TMP_DIR,
            Settings.ACCELERATOR,
            Settings.LIBVIRT,
            Settings.DATASTORE,
            Settings.LEAN_START,
            Settings.CPU_OVERCOMMIT,
            Settings.VM_STARTS,
            Settings.MIGRATION_ADDRESS,
            Settings.MIGRATION_PORTS,
            Settings.DATABASE,
            FOREGROUND
        };
    }

    public static Running start(Invocation call) throws IOException {
        return LocalCluster.up(DataDir.of(call), Settings.given(call), call.terminal());
    }

    public static void stayIfAsked(Invocation call) throws IOException {
        if (call.arguments().has(FOREGROUND)) {
            Foreground.stoppingOnSignal(call).stay();
        }
    }

    /** The launcher starts these as programs of their own, so the action is reached only by a misplaced option. */
    private static Command daemon(String name, String summary) {
        return Command.of(
                        name,
                        summary,
                        "--data-dir /var/lib/drover",
                        call -> {
                            throw Failure.usage(
                                    "'" + name + "' must be the first argument. See 'drover " + name + " --help'.");
                        },
                        Option.flag("--help", "List its options, as in 'drover " + name + " --help'"))
                .asForeign();
    }

    private static int up(Invocation call) throws IOException {
        if (call.arguments().has(FOREGROUND)) {
            Foreground foreground = Foreground.stoppingOnSignal(call);
            announce(call, foreground.start(Settings.given(call)));
            foreground.stay();
        } else {
            announce(call, start(call));
        }
        return 0;
    }

    private static void announce(Invocation call, Running cluster) {
        Document result = Document.empty()
                .with("url", cluster.endpoint().url())
                .with("config", cluster.clientFile().toString())
                .with("host", cluster.host());
        String hint = cluster.export(call.environment())
                .map(line -> "To use it: " + line + "\n")
                .orElse("");
        call.print(result, unused -> cluster.describe() + hint);
    }

    private static int down(Invocation call) {
        return LocalCluster.down(DataDir.of(call), call.terminal()) ? 0 : Failure.FAILED;
    }
}
