package dev.drover.cli.torque;

import dev.drover.cli.pbs.PbsScript;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.util.List;

/** Torque's commands, which read their own options and exit with Torque's statuses. */
public final class TorqueCommands {
    private TorqueCommands() {}

    interface Action {
        int run(Invocation call, ShortOptions given) throws IOException;
    }

    public static List<Command> table() {
        return List.of(
                command(
                        "qsub [SCRIPT]",
                        "Submit a PBS script, or standard input",
                        "-N align -l nodes=1:ppn=4,walltime=2:00:00 align.pbs",
                        PbsScript.LETTERS,
                        Qsub::run,
                        "-l RESOURCES=nodes, select, mem, walltime and more",
                        "-N NAME=Its name",
                        "-q QUEUE=Its queue",
                        "-o PATH=Its output; -e is for its errors, and -j oe joins them",
                        "-t INDICES=An array, such as 1-100%10",
                        "-v VARIABLES=Pass these on; -V passes all",
                        "-W DEPEND=Such as depend=afterok:41",
                        "-h=Hold it",
                        "-I=Run a shell on this terminal"),
                command(
                        "qstat [ID | QUEUE]...",
                        "Show jobs or queues as Torque does",
                        "-f -1 41",
                        "1aBcefinQqrtu:wx",
                        Qstat::run,
                        "-a=The wider table; -n adds the hosts",
                        "-u USERS=Only theirs, in the wider table",
                        "-r=Only running jobs; -i only waiting ones; -c no completed ones",
                        "-f=Every attribute; -1 folds no line",
                        "-x=As XML",
                        "-t=Each member of an array",
                        "-q=The queues; -Q counts their jobs by state, and -B those of the whole cluster"),
                command(
                        "qdel ID...",
                        "Cancel jobs, or all your own",
                        "41 42",
                        "am:pt:W:",
                        (call, given) -> Actions.run(call, given, "qdel", "cancel"),
                        "-t INDICES=Only these members"),
                command(
                        "qhold ID...",
                        "Hold jobs",
                        "41",
                        "h:t:",
                        (call, given) -> Actions.run(call, given, "qhold", "hold"),
                        "-t INDICES=Only these members",
                        "-h TYPES=u, o or s, which are all one hold"),
                command(
                        "qrls ID...",
                        "Release held jobs",
                        "41",
                        "h:t:",
                        (call, given) -> Actions.run(call, given, "qrls", "release"),
                        "-t INDICES=Only these members",
                        "-h TYPES=u, o or s, which are all one hold"),
                command(
                        "qalter ID...",
                        "Change jobs that have not started",
                        "-l walltime=4:00:00 41",
                        PbsScript.LETTERS.replace("h", "h:"),
                        Actions::alter,
                        "-l RESOURCES=As for qsub; so are -N, -q, -p, -a, -r, -o and -e",
                        "-h TYPES=u to hold it, or n to release it"),
                command(
                        "qselect",
                        "Print the ids of jobs",
                        "-u mira -s QW",
                        "A:eN:q:r:s:u:",
                        Qselect::run,
                        "-u USERS=Only theirs",
                        "-s LETTERS=Only in these states",
                        "-q QUEUE=Only in this queue",
                        "-N NAME=Only of this name"),
                command(
                        "pbsnodes [HOST | :LABEL]...",
                        "Show hosts as Torque does, or take them offline",
                        "-o -N 'new fan due' n7",
                        "aclnN:oqrs:x",
                        Pbsnodes::run,
                        "-a=Every host",
                        "-l=Only those that are unusable, or in the state named; -n adds notes",
                        "-x=As XML",
                        "-o=Take them offline; -c clears that",
                        "-N NOTE=Set their note"));
    }

    private static Command command(
            String usage, String summary, String example, String letters, Action action, String... help) {
        String name = usage.split(" ", 2)[0];

        return Command.of(usage, summary, example, call -> run(call, name, letters, action), Option.described(help))
                .asForeign();
    }

    private static int run(Invocation call, String name, String letters, Action action) throws IOException {
        if (call.arguments().operands().equals(List.of("--version"))) {
            // That of the Torque whose ways these are, since tools choose theirs by it.
            call.terminal().println("Version: 6.1.3 (Drover)");
            return 0;
        }
        ShortOptions given;
        try {
            given = ShortOptions.parse(call.arguments().operands(), letters, 0);
        } catch (Fault e) {
            return TorqueStatus.told(call, name, Failure.usage(e.getMessage() + " See " + name + " --help."));
        }
        try {
            return action.run(call, given);
        } catch (Fault e) {
            return TorqueStatus.told(call, name, Failure.refused("invalid-value", String.valueOf(e.getMessage())));
        } catch (Failure e) {
            return TorqueStatus.told(call, name, e);
        }
    }
}
