package dev.drover.cli.command.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.FlagPatch;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Durations;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code drover account}. */
public final class AccountCommands {
    private static final Option PARENT =
            Option.of("--parent", "ACCOUNT", "The account above it, whose limits and budget cover it too");
    private static final Option SHARE =
            Option.of("--share", "N", "Its weight in the fair share, beside its siblings (default 1)");
    private static final Option MEMBERS = Option.of("--members", "USER,@GROUP,...", "Who may charge it");
    private static final Option ADD = Option.of("--add-members", "USER,@GROUP,...", "Add these, and keep the others");
    private static final Option REMOVE =
            Option.of("--remove-members", "USER,@GROUP,...", "Take these out. Work that they have submitted goes on");
    private static final Option DEFAULT_FOR =
            Option.of("--default-for", "USER,...", "Add these users, and make it their default account");
    private static final Option BUDGET = Option.of(
            "--budget",
            "HOURS[/month|/year]",
            "The CPU hours that it may spend, such as 10000h/month; memory and GPUs count too");
    private static final Option CPUS = Option.of("--cpus", "N", "The most CPUs that its jobs and VMs may have at once");
    private static final Option MEMORY = Option.of("--memory", "SIZE", "The most memory");
    private static final Option GPUS = Option.of("--gpus", "N", "The most GPUs");
    private static final Option JOBS = Option.of("--jobs", "N", "The most jobs that it may have running");
    private static final Option VMS = Option.of("--vms", "N", "The most VMs");
    private static final Option USER = Option.of("--user", "USER", "Only those that this user may charge");

    private AccountCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "account create NAME",
                        "Add an account. Once there is one, all new work needs one",
                        "physics --share 3 --members ada,@phys --budget 50000h/year",
                        AccountCommands::create,
                        PARENT,
                        SHARE,
                        MEMBERS,
                        DEFAULT_FOR,
                        BUDGET,
                        CPUS,
                        MEMORY,
                        GPUS,
                        JOBS,
                        VMS),
                Command.of(
                        "account set NAME",
                        "Change an account, at once. The value none takes a setting away",
                        "physics --add-members bob --gpus 8",
                        AccountCommands::alter,
                        PARENT,
                        SHARE,
                        MEMBERS,
                        ADD,
                        REMOVE,
                        DEFAULT_FOR,
                        BUDGET,
                        CPUS,
                        MEMORY,
                        GPUS,
                        JOBS,
                        VMS),
                Command.of(
                        "account list",
                        "List the accounts, each under its parent, with what they have and have spent",
                        "--user ada",
                        AccountCommands::list,
                        USER),
                Command.of(
                        "account show NAME...",
                        "Show an account",
                        "physics",
                        call -> Each.run(
                                call,
                                name -> call.client().send(Request.get("accounts", name)),
                                AccountCommands::details)),
                Command.of(
                        "account events NAME",
                        "Show an account's history",
                        "physics",
                        call -> Each.events(call, "accounts")),
                Command.of(
                        "account delete NAME...",
                        "Delete accounts that have no unfinished work. Their bills stay",
                        "physics",
                        call -> Each.delete(call, "accounts", "Account")));
    }

    private static int create(Invocation call) {
        Document spec = fields(call.arguments())
                .with("name", call.operand(0))
                .with("defaultFor", call.arguments().read(DEFAULT_FOR, Values::names));
        call.print(call.client().send(Request.post("accounts").body(spec)), account -> account.text("name") + "\n");
        return 0;
    }

    private static int alter(Invocation call) {
        Arguments given = call.arguments();
        Document fields = fields(given);
        Document members = Document.empty()
                .with("add", given.read(ADD, Values::names))
                .with("remove", given.read(REMOVE, Values::names))
                .with("defaultFor", given.read(DEFAULT_FOR, Values::names));
        if (fields.fields().isEmpty() && members.fields().isEmpty()) {
            throw Failure.usage("There is nothing to set. See 'drover account set --help'.");
        }
        Document altered = call.client()
                .send(Request.post("accounts", call.operand(0), "alter").body(fields));
        call.print(
                members.fields().isEmpty()
                        ? altered
                        : call.client()
                                .send(Request.post("accounts", call.operand(0), "members")
                                        .body(members)),
                AccountCommands::details);
        return 0;
    }

    private static Document fields(Arguments given) {
        Document limits = new FlagPatch(Document.empty(), given)
                .by(CPUS, "cpus", Values::cpus)
                .by(MEMORY, "memoryBytes", Values::memory)
                .by(GPUS, "gpus", Values.whole(0, Integer.MAX_VALUE))
                .by(JOBS, "jobs", Values.whole(0, Integer.MAX_VALUE))
                .by(VMS, "vms", Values.whole(0, Integer.MAX_VALUE))
                .document();
        return new FlagPatch(Document.empty(), given)
                .by(PARENT, "parent", text -> text)
                .by(SHARE, "share", Values.whole(1, 1_000_000))
                .by(MEMBERS, "members", Values::names)
                .by(BUDGET, "budgetHours", text -> hours(text.split("/", 2)[0]))
                .by(
                        BUDGET,
                        "budgetPeriod",
                        text -> text.contains("/")
                                ? Values.oneOf(text.split("/", 2)[1], List.of("month", "year"))
                                : JsonText.NULL)
                .document()
                .with("limits", limits.fields().isEmpty() ? null : limits);
    }

    /** A bare number is of hours too. */
    private static BigDecimal hours(String text) {
        return text.matches("[\\d.]+h?")
                ? Values.number(text.replace("h", ""))
                : BigDecimal.valueOf(Durations.parse(text).toMillis() / 3_600_000.0);
    }

    /** Each after its parent. */
    public static List<Document> inTreeOrder(List<Document> accounts) {
        Map<String, List<Document>> children = accounts.stream()
                .collect(Collectors.groupingBy(account -> account.object("spec").text("parent")));
        List<Document> ordered = new ArrayList<>();
        addBelow("", children, ordered);
        return ordered;
    }

    private static void addBelow(String parent, Map<String, List<Document>> children, List<Document> ordered) {
        for (Document account : children.getOrDefault(parent, List.of())) {
            ordered.add(account);
            addBelow(account.text("name"), children, ordered);
        }
    }

    private static int list(Invocation call) {
        String user = call.arguments().text(USER);
        Document own = user == null ? Document.empty() : call.client().send(Request.get("users", user, "accounts"));
        call.print(
                inTreeOrder(call.client().list(Request.get("accounts"))).stream()
                        .filter(account -> user == null
                                || own.list("accounts", String.class).contains(account.text("name")))
                        .toList(),
                accounts -> {
                    Table table = new Table()
                            .row(
                                    "NAME",
                                    "PARENT",
                                    "SHARE",
                                    "RECENT-HOURS",
                                    "SPENT-HOURS",
                                    "BUDGET",
                                    "CPUS",
                                    "GPUS",
                                    "JOBS",
                                    "VMS",
                                    user == null ? "MEMBERS" : "DEFAULT");
                    for (Document account : accounts) {
                        Document spec = account.object("spec");
                        Document use = account.object("use");
                        table.row(
                                account.text("name"),
                                spec.find("parent"),
                                requireNonNullElse(spec.find("share"), "1"),
                                hours(account, "recentHours"),
                                hours(account, "spentHours"),
                                budget(spec),
                                has(use.object("allocated"), spec, "cpus"),
                                has(use.object("allocated"), spec, "gpus"),
                                has(use, spec, "jobs"),
                                has(use, spec, "vms"),
                                user == null
                                        ? Text.shortened(String.join(",", members(spec)), 60)
                                        : own.text("defaultAccount").equals(account.text("name")) ? "yes" : "no");
                    }
                    return table;
                });
        return 0;
    }

    public static List<String> members(Document spec) {
        return Stream.concat(
                        spec.list("members", String.class).stream(), spec.list("defaultFor", String.class).stream())
                .distinct()
                .toList();
    }

    private static @Nullable String hours(Document account, String field) {
        return account.has("use") ? ShareCommands.hours(account.object("use"), field) : null;
    }

    private static String has(Document use, Document spec, String field) {
        return ShareCommands.of(
                requireNonNullElse(use.find(field), "-"), spec.object("limits").find(field));
    }

    private static @Nullable String budget(Document spec) {
        return spec.has("budgetHours")
                ? BigDecimal.valueOf(spec.real("budgetHours"))
                                .setScale(4, RoundingMode.HALF_UP)
                                .stripTrailingZeros()
                                .toPlainString()
                        + "h" + (spec.has("budgetPeriod") ? "/" + spec.text("budgetPeriod") : "")
                : null;
    }

    private static Table details(Document account) {
        Document spec = account.object("spec");
        Document use = account.object("use");
        Document allocated = use.object("allocated");
        return new Table()
                .field("Name", account.text("name"))
                .field("Parent", spec.find("parent"))
                .field("Share", requireNonNullElse(spec.find("share"), "1"))
                .field("Members", requireNonNullElse(Cells.joined(members(spec), ", "), "nobody"))
                .field("Default for", Cells.joined(spec.list("defaultFor", String.class), ", "))
                .field("Budget", budget(spec))
                .field("Spent hours", hours(account, "spentHours"))
                .field("Recent hours", hours(account, "recentHours"))
                .field("CPUs", has(allocated, spec, "cpus"))
                .field(
                        "Memory",
                        ShareCommands.of(
                                requireNonNullElse(Cells.size(allocated, "memoryBytes"), "-"),
                                Cells.size(spec.object("limits"), "memoryBytes")))
                .field("GPUs", has(allocated, spec, "gpus"))
                .field("Jobs", has(use, spec, "jobs"))
                .field("VMs", has(use, spec, "vms"));
    }
}
