package dev.drover.cli.command.lockspace;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code drover lockspace} and {@code lease}. */
public final class LockspaceCommands {
    /** Longer than the server waits for a join. */
    private static final Duration SLOW_DISK = Duration.ofMinutes(6);

    private static final Option OFFSET =
            Option.of("--offset", "SIZE", "Where in the file or device it is (default: the start)");
    private static final Option HOST = Option.of("--host", "HOST", "The host that does it (default: the only one)");
    private static final Option USERS = Option.of(
            "--users",
            "WHO,...",
            "Whose work may take it: USER, @GROUP, account:NAME, or '*' for everyone's (default: only operators')");
    private static final Option ADOPT = Option.flag("--adopt", "Read one that exists, and format nothing");
    private static final Option IO_TIMEOUT = Option.of(
            "--io-timeout", "DURATION", "The limit for one I/O, from which every wait follows (default: 10s)");
    private static final Option WATCHDOG = Option.of(
            "--watchdog-timeout", "DURATION", "From a lost lease to a reset; sanlock hosts need the default (60s)");
    private static final Option SECTOR =
            Option.of("--sector-size", "SIZE", "512B or 4K (default: 512B, unless the device needs more)");
    private static final Option AREA =
            Option.of("--area-size", "SIZE", "With sectors of 4K: 1M, 2M, 4M or 8M, for 250 to 2,000 hosts");
    private static final Option SOFTWARE_FENCE =
            Option.flag("--software-fence", "Take work over from a dead host even if it had no watchdog");
    private static final Option ALL = Option.flag("--all", "Every lockspace");
    private static final Option ASYNC = Option.flag("--async", "Do not wait until it is done");
    private static final Option HOST_ID =
            Option.of("--host-id", "N", "The id to have, such as the one that the host had under sanlock");
    private static final Option FORCE = Option.flag("--force", "Kill the jobs and VMs that hold leases through it");
    private static final Option PATH =
            Option.of("--path", "PATH", "The file or device (default: the next free area after its lockspace)");

    private LockspaceCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "lockspace create NAME PATH",
                        "Format a lockspace on shared storage, or adopt one of sanlock's",
                        "san /mnt/san/leases",
                        LockspaceCommands::create,
                        OFFSET,
                        IO_TIMEOUT,
                        WATCHDOG,
                        SECTOR,
                        AREA,
                        SOFTWARE_FENCE,
                        HOST,
                        ADOPT),
                Command.of(
                        "lockspace list",
                        "List the lockspaces",
                        "",
                        call -> list(call, "lockspaces", LockspaceViews::lockspaces)),
                Command.of(
                        "lockspace show NAME...",
                        "Show a lockspace, its members and every host on its disk",
                        "san",
                        call -> Each.run(
                                call,
                                name -> call.client().send(Request.get("lockspaces", name)),
                                LockspaceViews::lockspace)),
                Command.of(
                        "lockspace join (NAME... | --all)",
                        "Have a host join lockspaces, all at once",
                        "--all --host node7",
                        LockspaceCommands::join,
                        ALL,
                        HOST,
                        ASYNC,
                        HOST_ID),
                Command.of(
                        "lockspace leave (NAME... | --all)",
                        "Have a host leave lockspaces, all at once",
                        "san --host node7",
                        call -> change(
                                call,
                                "leave",
                                Document.empty().with("force", call.arguments().has(FORCE))),
                        ALL,
                        HOST,
                        ASYNC,
                        FORCE),
                Command.of(
                        "lockspace set-fencing NAME MODE",
                        "Say what a takeover needs: watchdog, or only the software fence",
                        "san software",
                        LockspaceCommands::setFencing),
                Command.of(
                        "lockspace delete NAME...",
                        "Forget a lockspace that has no leases and no hosts; its area stays as it is",
                        "san",
                        call -> Each.delete(call, "lockspaces", "Lockspace")),
                Command.of(
                        "lease create LOCKSPACE/NAME",
                        "Format a lease, or adopt one of sanlock's",
                        "san/db",
                        LockspaceCommands::createLease,
                        PATH,
                        OFFSET,
                        HOST,
                        ADOPT,
                        USERS),
                Command.of(
                        "lease set LOCKSPACE/NAME...",
                        "Say whose work may take leases",
                        "san/db --users ada,ben",
                        call -> Each.run(
                                call,
                                name -> call.client()
                                        .send(lease("POST", name, "set-users")
                                                .body(SharedOptions.users(call.arguments(), USERS))),
                                LockspaceViews::lease),
                        USERS),
                Command.of(
                        "lease delete LOCKSPACE/NAME...",
                        "Forget leases that no job or VM names; their areas stay as they are",
                        "san/db",
                        call -> Each.run(
                                call,
                                name -> call.client()
                                        .send(lease("DELETE", name))
                                        .with("name", name),
                                gone -> "Lease " + gone.text("name") + " is deleted\n")),
                Command.of(
                        "lease list",
                        "List the leases, with their holders",
                        "",
                        call -> list(call, "leases", LockspaceViews::leases)),
                Command.of(
                        "lease show LOCKSPACE/NAME...",
                        "Show a lease",
                        "san/db",
                        call -> Each.run(call, name -> call.client().send(lease("GET", name)), LockspaceViews::lease)));
    }

    private static int create(Invocation call) {
        Arguments given = call.arguments();
        return created(
                call,
                "lockspaces",
                area(call, call.operand(1))
                        .with("ioTimeoutSeconds", given.read(IO_TIMEOUT, Values::seconds))
                        .with("watchdogSeconds", given.read(WATCHDOG, Values::seconds))
                        .with("sectorBytes", given.read(SECTOR, Sizes::parse))
                        .with("areaBytes", given.read(AREA, Sizes::parse))
                        .with("softwareFence", given.has(SOFTWARE_FENCE)));
    }

    private static int createLease(Invocation call) {
        return created(
                call,
                "leases",
                area(call, call.arguments().text(PATH))
                        .with("users", call.arguments().read(USERS, Values::names)));
    }

    private static Document area(Invocation call, @Nullable String path) {
        return Document.empty()
                .with("name", call.operand(0))
                .with(
                        "path",
                        path == null ? null : call.environment().path(path).toString())
                .with("offsetBytes", call.arguments().read(OFFSET, text -> text.equals("0") ? 0 : Sizes.parse(text)))
                .with("host", call.arguments().text(HOST))
                .with("adopt", call.arguments().has(ADOPT));
    }

    private static int created(Invocation call, String collection, Document spec) {
        call.print(
                call.client().send(Request.post(collection).body(spec).waiting(SLOW_DISK)),
                made -> made.text("name") + "\n");
        return 0;
    }

    private static int list(Invocation call, String collection, Function<List<Document>, Object> view) {
        call.print(call.client().list(Request.get(collection)), view);
        return 0;
    }

    private static int join(Invocation call) {
        return change(
                call, "join", Document.empty().with("hostId", call.arguments().read(HOST_ID, Values.whole(1, 2000))));
    }

    private static int change(Invocation call, String verb, Document more) {
        List<String> names = call.arguments().operands();
        if (names.isEmpty() != call.arguments().has(ALL)) {
            throw Failure.usage("Give the lockspaces' names or --all, and not both.");
        }
        Document body = more.with(names.isEmpty() ? "all" : "names", names.isEmpty() ? true : names)
                .with("async", call.arguments().has(ASYNC));
        call.print(
                call.client()
                        .send(Request.post("hosts", host(call), verb + "-lockspaces")
                                .body(body)
                                .waiting(SLOW_DISK))
                        .list("items", Document.class),
                LockspaceViews::members);
        return 0;
    }

    private static String host(Invocation call) {
        String named = call.arguments().text(HOST);
        if (named != null) {
            return named;
        }
        List<Document> hosts =
                call.client().send(Request.get("hosts").query("limit", 2)).list("items", Document.class);
        if (hosts.size() != 1) {
            throw Failure.usage(
                    (hosts.isEmpty() ? "There is no host." : "There are several hosts.") + " Name one with --host.");
        }
        return hosts.get(0).text("name");
    }

    private static int setFencing(Invocation call) {
        if (!List.of("watchdog", "software").contains(call.operand(1))) {
            throw Failure.usage(
                    "'" + Checks.shortened(call.operand(1)) + "' is no way of fencing. Give watchdog or software.");
        }
        call.print(
                call.client()
                        .send(Request.post("lockspaces", call.operand(0), "set-fencing")
                                .body(Document.empty()
                                        .with("softwareFence", call.operand(1).equals("software")))),
                LockspaceViews::lockspace);
        return 0;
    }

    private static Request lease(String method, String whole, String... action) {
        String[] parts = whole.split("/", -1);
        if (parts.length != 2 || parts[0].isEmpty() || parts[1].isEmpty()) {
            throw Failure.failed(
                    "'" + Checks.shortened(whole) + "' is not a lease's name. Write it as LOCKSPACE/NAME.");
        }
        String[] path = Stream.concat(Stream.of("leases", parts[0], parts[1]), Stream.of(action))
                .toArray(String[]::new);
        return switch (method) {
            case "GET" -> Request.get(path);
            case "POST" -> Request.post(path);
            default -> Request.delete(path);
        };
    }
}
