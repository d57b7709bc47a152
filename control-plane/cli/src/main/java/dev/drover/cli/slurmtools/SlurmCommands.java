package dev.drover.cli.slurmtools;

import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.slurm.SbatchOptions;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.RefusedException;
import java.util.List;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Slurm's commands, which read their own options and exit with 1 for any failure. */
public final class SlurmCommands {
    /** That of the Slurm whose output these have, since tools choose their options by it. */
    static final String VERSION = "22.05.8";

    private static final String COMMON = " M:clusters= V:version help usage";

    private SlurmCommands() {}

    interface Action {
        int run(Invocation call, LongOptions given);
    }

    public static List<Command> table() {
        return List.of(
                command(
                        "sbatch [SCRIPT [ARG...]]",
                        "Submit a Slurm script, or standard input",
                        "-J fit -n 16 -t 2:00:00 fit.sbatch",
                        null,
                        Sbatch::run,
                        "--wrap COMMAND=Run this in place of a script",
                        "--parsable=Print only the id",
                        "--wait=Wait for its end, and exit with its status",
                        "--test-only=Read it, and submit nothing",
                        "-J NAME=And every other option that a #SBATCH line may have"),
                command(
                        "squeue",
                        "Show jobs as Slurm does",
                        "--me -t PD -o '%.10i %.20j %r'",
                        Squeue.OPTIONS,
                        Squeue::run,
                        "-u USERS=Only theirs; --me is for your own",
                        "-j IDS=Only these; -n, -p, -A and -w go by name, partition, account and host",
                        "-t STATES=Only in these states, or all",
                        "-o FORMAT=Columns by letter; -O has them by name, and -l is the wider table",
                        "-S KEYS=Sort by these letters",
                        "-r=Each waiting member of an array",
                        "-s=Steps in place of jobs",
                        "-h=No header"),
                command(
                        "scancel [ID...]",
                        "Cancel jobs, or signal them",
                        "41 42_[3-5]",
                        Scancel.OPTIONS,
                        Scancel::run,
                        "-u USER=Only theirs; -n, -p, -A, -t and -w go by name, partition, account, state and host",
                        "-s SIGNAL=Send this to their steps; with -b to the script, and with -f to all"),
                command(
                        "sacct",
                        "Show what jobs and their steps used",
                        "-j 41 -o JobID,State,Elapsed,MaxRSS",
                        Sacct.OPTIONS,
                        Sacct::run,
                        "-j IDS=Only these",
                        "-S TIME=Only those that ran since then (default: midnight); -E is the other end",
                        "-s STATES=Only in these states; -u, --name, -r, -A and -N go by user, name, partition, account and host",
                        "-a=Every user's",
                        "-o FIELDS=Columns, each with %WIDTH if you like; -e lists them",
                        "-X=No steps",
                        "-P=Columns between bars; -p ends each line with one",
                        "-n=No header"),
                command(
                        "scontrol COMMAND...",
                        "Show or change a job, a host or a partition as Slurm does",
                        "update JobId=41 TimeLimit=4:00:00",
                        Scontrol.OPTIONS,
                        Scontrol::run,
                        "show WHAT=job, node, partition, reservation, licenses, config, hostnames or hostlist",
                        "hold IDS=And release, requeue, suspend, resume and top",
                        "create SETTINGS=A reservation; delete takes its ReservationName",
                        "update SETTINGS=Of a JobId, or of a NodeName",
                        "-o=One line for each"),
                command(
                        "sacctmgr COMMAND...",
                        "Show or change accounts, their users and QOS as Slurm does",
                        "add user ada Account=physics",
                        Sacctmgr.OPTIONS,
                        Sacctmgr::run,
                        "show WHAT=account, user, association or qos; format=FIELDS chooses the columns",
                        "add WHAT=And modify and delete, for an account, a user or a qos",
                        "-s=With their associations",
                        "-P=Columns between bars",
                        "-n=No header"),
                command(
                        "sshare",
                        "Show the fair share as Slurm does",
                        "-a",
                        Sshare.OPTIONS,
                        Sshare::run,
                        "-a=Every user; -u names some",
                        "-A ACCOUNTS=Only these",
                        "-U=Only users' lines",
                        "-o FIELDS=Columns; -l is the wider table",
                        "-P=Columns between bars",
                        "-n=No header"),
                command(
                        "sinfo",
                        "Show partitions and hosts as Slurm does",
                        "-N -o '%N %t %C'",
                        Sinfo.OPTIONS,
                        Sinfo::run,
                        "-N=A line for each host",
                        "-s=A line for each partition",
                        "-R=Why hosts are out of use",
                        "-p PARTITIONS=Only these; -n and -t go by host and state",
                        "-o FORMAT=Columns by letter; -O has them by name, and -l is the wider table",
                        "-h=No header"));
    }

    /** Its first word is the name of the program that calls it. */
    public static Command allocation() {
        return Command.of("allocate", "", "", call -> {
                    List<String> words = call.arguments().operands();
                    return told(
                            call,
                            words.get(0),
                            () -> Allocations.run(call.inJobsCluster(), words.get(0), words.subList(1, words.size())));
                })
                .asForeign();
    }

    private static Command command(
            String usage, String summary, String example, @Nullable String options, Action action, String... help) {
        String name = usage.split(" ", 2)[0];
        return Command.of(
                        usage,
                        summary,
                        example,
                        call -> told(call, name, () -> {
                            LongOptions given = (options == null
                                            ? SbatchOptions.TABLE
                                            : new LongOptions.Table(name, options + COMMON))
                                    .parse(call.arguments().operands(), 0, options == null);
                            if (given.has("version") || given.has("help") || given.has("usage")) {
                                call.terminal()
                                        .println(
                                                given.has("version")
                                                        ? "slurm " + VERSION + " (Drover)"
                                                        : "See " + name + " --help, and docs/slurm.md.");
                                return 0;
                            }
                            return action.run(call.inJobsCluster(), given);
                        }),
                        Option.described(help))
                .asForeign();
    }

    static int told(Invocation call, String name, IntSupplier step) {
        List<String> messages;
        try {
            return step.getAsInt();
        } catch (Fault e) {
            messages = List.of(String.valueOf(e.getMessage()));
        } catch (RefusedException e) {
            messages = List.of(e.refusal().detail());
        } catch (Failure e) {
            if (e.status() == Failure.CLOSED_PIPE) {
                return e.status();
            }
            messages = e.messages();
        }
        messages.forEach(message -> call.terminal().note(name + ": error: " + message));
        return Failure.FAILED;
    }

    /** In the words that tools look for. */
    static int unknownJob(Invocation call) {
        call.terminal().note("slurm_load_jobs error: Invalid job id specified");
        return Failure.FAILED;
    }
}
