package dev.drover.cli.command.scheduler;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.FlagPatch;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code drover queue}. */
public final class QueueCommands {
    private static final Option PRIORITY =
            Option.of("--priority", "N", "From -1000 to 1000: the highest queue goes first (default 0)");
    private static final Option PREEMPTIBLE =
            Option.of("--preemptible", "true|false", "Its jobs fill idle hosts, and make way for VMs and other queues");
    private static final Option RERUN_ON_SILENCE = Option.of(
            "--rerun-on-silence",
            "true|false",
            "Queue its rerunnable jobs again once their host is down, even if they may still run there");
    private static final Option REQUIREMENTS =
            Option.of("--requirements", "EXPR", "Which hosts serve it, such as 'TARGET.gpu'");
    private static final Option USERS = Option.of(
            "--users", "WHO,...", "Who may submit to it: USER, @GROUP or account:NAME. A lone comma is nobody");
    private static final Option ALL_RUNNING =
            Option.of("--max-running", "N", "The most jobs that may run in it at once");
    private static final Option RUNNING =
            Option.of("--max-running-per-user", "N", "The most jobs that one user may have running in it");
    private static final Option USER_CPUS =
            Option.of("--max-cpus-per-user", "N", "The most CPUs that one user may have in it");

    /** Each has a default and a limit. */
    private record Amount(String flag, String value, String field, Function<String, ?> reader) {
        Option usual() {
            return Option.of("--default-" + flag, value, "For a job that names none");
        }

        Option most() {
            return Option.of("--max-" + flag, value, "The most that a job may ask for");
        }
    }

    private static final List<Amount> AMOUNTS = List.of(
            new Amount("cpus", "N", "cpus", Values::cpus),
            new Amount("memory", "SIZE", "memoryBytes", Values::memory),
            new Amount("gpus", "N", "gpus", Values.whole(0, 1024)),
            new Amount("nodes", "N", "nodes", Values.whole(1, 1000)),
            new Amount("walltime", "DURATION", "walltimeSeconds", Values::seconds));

    private QueueCommands() {}

    public static List<Command> table() {
        List<Option> flags = new ArrayList<>(
                List.of(PRIORITY, PREEMPTIBLE, RERUN_ON_SILENCE, REQUIREMENTS, USERS, ALL_RUNNING, RUNNING, USER_CPUS));
        for (Amount amount : AMOUNTS) {
            flags.add(amount.usual());
            flags.add(amount.most());
        }
        Option[] options = flags.toArray(new Option[0]);
        return List.of(
                Command.of(
                        "queue create NAME",
                        "Add a queue",
                        "short --priority 10 --max-walltime 1h",
                        QueueCommands::create,
                        options),
                Command.of(
                        "queue set NAME",
                        "Change a queue, at once. The value none takes a setting away",
                        "default --default-walltime 12h",
                        QueueCommands::alter,
                        options),
                Command.of("queue list", "List the queues", "", QueueCommands::list),
                Command.of(
                        "queue show NAME...",
                        "Show a queue",
                        "default",
                        call -> Each.run(
                                call, name -> call.client().send(Request.get("queues", name)), QueueCommands::details)),
                Command.of(
                        "queue delete NAME...",
                        "Delete queues that have no jobs",
                        "short",
                        call -> Each.delete(call, "queues", "Queue")));
    }

    private static int create(Invocation call) {
        Document spec = fields(call.arguments()).with("name", call.operand(0));
        call.print(call.client().send(Request.post("queues").body(spec)), queue -> queue.text("name") + "\n");
        return 0;
    }

    private static int alter(Invocation call) {
        Request request = Request.post("queues", call.operand(0), "alter").body(fields(call.arguments()));
        call.print(call.client().send(request), QueueCommands::details);
        return 0;
    }

    private static Document fields(Arguments given) {
        FlagPatch usual = new FlagPatch(Document.empty(), given);
        FlagPatch most = usual;
        for (Amount amount : AMOUNTS) {
            usual = usual.by(amount.usual(), amount.field(), amount.reader());
            most = most.by(amount.most(), amount.field(), amount.reader());
        }
        return new FlagPatch(Document.empty(), given)
                .by(PRIORITY, "priority", Values.whole(-1000, 1000))
                .by(PREEMPTIBLE, "preemptible", Values::truth)
                .by(RERUN_ON_SILENCE, "rerunOnSilence", Values::truth)
                .by(REQUIREMENTS, "requirements", text -> text)
                .by(USERS, "users", Values::names)
                .by(ALL_RUNNING, "maxRunning", Values.whole(0, Integer.MAX_VALUE))
                .by(RUNNING, "maxRunningPerUser", Values.whole(0, Integer.MAX_VALUE))
                .by(USER_CPUS, "maxCpusPerUser", Values::cpus)
                .document()
                .with("defaults", usual.document())
                .with("limits", most.document());
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("queues")), queues -> {
            Table table = new Table().row("NAME", "PRIORITY", "PREEMPTIBLE", "WAITING", "RUNNING", "LIMITS");
            for (Document queue : queues) {
                Document spec = queue.object("spec");
                table.row(
                        queue.text("name"),
                        Long.toString(spec.number("priority")),
                        spec.is("preemptible") ? "yes" : "no",
                        queue.find("waiting"),
                        queue.find("running"),
                        Cells.joined(
                                Stream.of(
                                                size(spec.object("limits")),
                                                spec.has("maxRunning") ? "running " + spec.text("maxRunning") : null,
                                                spec.has("users")
                                                                && spec.list("users", String.class)
                                                                        .isEmpty()
                                                        ? "closed"
                                                        : null)
                                        .filter(Objects::nonNull)
                                        .toList(),
                                ", "));
            }
            return table;
        });
        return 0;
    }

    private static Table details(Document queue) {
        Document spec = queue.object("spec");
        return new Table()
                .field("Name", queue.text("name"))
                .field("Priority", Long.toString(spec.number("priority")))
                .field("Preemptible", spec.is("preemptible") ? "yes" : "no")
                .field("Rerun on silence", spec.is("rerunOnSilence") ? "yes" : null)
                .field("Defaults", size(spec.object("defaults")))
                .field("Limits", size(spec.object("limits")))
                .field("Hosts", spec.find("requirements"))
                .field("Users", Cells.names(spec, "users", "everyone", "nobody"))
                .field("Jobs at once", spec.find("maxRunning"))
                .field("Jobs a user", spec.find("maxRunningPerUser"))
                .field("CPUs a user", spec.find("maxCpusPerUser"))
                .field("Waiting", queue.find("waiting"))
                .field("Running", queue.find("running"));
    }

    private static @Nullable String size(Document size) {
        return Cells.joined(
                AMOUNTS.stream()
                        .filter(amount -> size.has(amount.field()))
                        .map(amount -> amount.flag() + " "
                                + switch (amount.value()) {
                                    case "SIZE" -> Cells.size(size, amount.field());
                                    case "DURATION" -> Cells.seconds(size, amount.field());
                                    default -> size.text(amount.field());
                                })
                        .toList(),
                ", ");
    }
}
