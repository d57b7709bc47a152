package dev.drover.cli.command.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.FlagPatch;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Table;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code drover quota}, {@code usage} and {@code settings}: what users may have, what they have had, and how that is weighed. */
public final class ShareCommands {
    private static final Option CPUS =
            Option.of("--cpus", "N", "The most CPUs that their jobs and VMs may have at once");
    private static final Option MEMORY = Option.of("--memory", "SIZE", "The most memory");
    private static final Option GPUS = Option.of("--gpus", "N", "The most GPUs");
    private static final Option ACCOUNT = Option.of("--account", "ACCOUNT", "Only this account's, with those below it");
    private static final Option MEMORY_WEIGHT = Option.of(
            "--memory-weight",
            "N",
            "How many CPUs a GiB counts as, in the fair share and in budgets (default 0.25 once there are accounts)");
    private static final Option GPU_WEIGHT =
            Option.of("--gpu-weight", "N", "The same for a GPU (default 8 once there are accounts)");
    private static final Option VMS = Option.of("--vms", "N", "The most VMs that they may have running");
    private static final Option DISK =
            Option.of("--disk", "SIZE", "The most that their VMs' disks may grow to (default 4T)");
    private static final Option IMAGES =
            Option.of("--images", "SIZE", "The most that their images may take (default 256G)");
    private static final Option ADDRESSES =
            Option.of("--addresses", "N", "The most addresses (default: half of each open network)");
    private static final Option UNFINISHED =
            Option.of("--unfinished", "N", "The most jobs and VMs that have not ended (default 100000)");
    private static final Option SHARE = Option.of("--share", "N", "Their weight in the fair share (default 1)");
    private static final Option BY =
            Option.of("--by", "WHAT,...", "Some of user, account, queue, kind, day and month (default: user)");
    private static final Option FROM = Option.of("--from", "DAY", "The first day, in UTC, such as 2030-01-01");
    private static final Option TO = Option.of("--to", "DAY", "The last day");
    private static final Option USER = Option.of("--user", "USER", "Only this user's");
    private static final Option BACKFILL = Option.of(
            "--backfill", "true|false", "Whether work may pass a blocked job that it cannot delay (default true)");
    private static final Option HALF_LIFE =
            Option.of("--half-life", "DURATION", "After which usage counts half toward the fair share (default 7d)");
    private static final Option KEEP = Option.of(
            "--keep-history",
            "DURATION",
            "For how long finished work, events and output are kept, or forever (the default)");

    private ShareCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "quota set USER",
                        "Change a user's quota, or with default everyone's. The value none takes a limit away",
                        "ada --cpus 200 --share 2",
                        ShareCommands::setQuota,
                        CPUS,
                        MEMORY,
                        GPUS,
                        VMS,
                        DISK,
                        IMAGES,
                        ADDRESSES,
                        UNFINISHED,
                        SHARE),
                Command.of(
                        "quota list", "List users' quotas and shares, with what they have", "", ShareCommands::quotas),
                Command.of(
                        "usage",
                        "Show the CPU, memory and GPU hours of jobs and VMs",
                        "--by user,month --from 2030-01-01 -o csv",
                        ShareCommands::usage,
                        BY,
                        FROM,
                        TO,
                        USER,
                        ACCOUNT),
                Command.of(
                        "settings show",
                        "Show the cluster's settings",
                        "",
                        call -> settings(call, Request.get("settings"))),
                Command.of(
                        "settings set",
                        "Change the cluster's settings, at once",
                        "--keep-history 90d",
                        ShareCommands::configure,
                        BACKFILL,
                        HALF_LIFE,
                        KEEP,
                        MEMORY_WEIGHT,
                        GPU_WEIGHT));
    }

    private static int setQuota(Invocation call) {
        Document quota = new FlagPatch(Document.empty(), call.arguments())
                .by(CPUS, "cpus", Values::cpus)
                .by(MEMORY, "memoryBytes", Values::memory)
                .by(GPUS, "gpus", Values.whole(0, Integer.MAX_VALUE))
                .by(VMS, "vms", Values.whole(0, Integer.MAX_VALUE))
                .by(DISK, "diskBytes", Values::memory)
                .by(IMAGES, "imageBytes", Values::memory)
                .by(ADDRESSES, "addresses", Values.whole(0, Integer.MAX_VALUE))
                .by(UNFINISHED, "unfinished", Values.whole(0, Integer.MAX_VALUE))
                .by(SHARE, "share", Values.whole(1, 1_000_000))
                .document();
        call.print(
                call.client()
                        .send(Request.post("quotas", call.operand(0), "alter").body(quota)),
                set -> new Table()
                        .field("User", call.operand(0))
                        .field("CPUs", set.find("cpus"))
                        .field("Memory", Cells.size(set, "memoryBytes"))
                        .field("GPUs", set.find("gpus"))
                        .field("VMs", set.find("vms"))
                        .field("Disk", Cells.size(set, "diskBytes"))
                        .field("Images", Cells.size(set, "imageBytes"))
                        .field("Addresses", set.find("addresses"))
                        .field("Unfinished", set.find("unfinished"))
                        .field("Share", set.find("share")));
        return 0;
    }

    private static int quotas(Invocation call) {
        call.print(call.client().list(Request.get("quotas")), quotas -> {
            Table table = new Table().row("USER", "SHARE", "RECENT-CPU-HOURS", "CPUS", "MEMORY", "VMS", "GPUS");
            for (Document quota : quotas) {
                Document most = quota.object("spec");
                Document has = quota.object("allocated");
                table.row(
                        quota.text("user"),
                        requireNonNullElse(most.find("share"), "1"),
                        hours(quota, "recentCpuHours"),
                        of(has.text("cpus"), most.find("cpus")),
                        of(Cells.size(has.number("memoryBytes")), Cells.size(most, "memoryBytes")),
                        of(quota.text("vms"), most.find("vms")),
                        of(has.text("gpus"), most.find("gpus")));
            }
            return table;
        });
        return 0;
    }

    static String of(String has, @Nullable String most) {
        return most == null ? has : has + "/" + most;
    }

    private static int usage(Invocation call) {
        Arguments given = call.arguments();
        List<String> by = Stream.of(requireNonNullElse(given.text(BY), "user").split(",", -1))
                .map(String::strip)
                .toList();
        List<String> keys = by.stream()
                .map(what -> what.matches("day|month") ? "period" : what)
                .distinct()
                .toList();
        call.print(
                call.client()
                        .list(Request.get("usage")
                                .query("by", String.join(",", by))
                                .query("from", given.text(FROM))
                                .query("to", given.text(TO))
                                .query("user", given.text(USER))
                                .query("account", given.text(ACCOUNT))),
                rows -> {
                    Table table = new Table()
                            .row(Stream.concat(
                                            keys.stream().map(key -> key.toUpperCase(Locale.ROOT)),
                                            Stream.of(
                                                    "ALLOCATED-CPU-HOURS",
                                                    "USED-CPU-HOURS",
                                                    "MEMORY-GIB-HOURS",
                                                    "GPU-HOURS",
                                                    "BILLED-HOURS"))
                                    .toArray(String[]::new));
                    for (Document row : rows) {
                        table.row(Stream.concat(
                                        keys.stream()
                                                .map(key -> row.text(key).isEmpty()
                                                        ? (key.equals("account") ? "(none)" : "(vms)")
                                                        : row.text(key)),
                                        Stream.of(
                                                        "allocatedCpuHours",
                                                        "usedCpuHours",
                                                        "memoryGibHours",
                                                        "gpuHours",
                                                        "billedHours")
                                                .map(field -> hours(row, field)))
                                .toArray(String[]::new));
                    }
                    return table;
                });
        return 0;
    }

    static String hours(Document row, String field) {
        return String.format(Locale.ROOT, "%.4f", row.real(field));
    }

    private static int configure(Invocation call) {
        Arguments given = call.arguments();
        return settings(
                call,
                Request.post("settings")
                        .body(Document.empty()
                                .with("memoryWeight", given.read(MEMORY_WEIGHT, Values::number))
                                .with("gpuWeight", given.read(GPU_WEIGHT, Values::number))
                                .with("backfill", given.read(BACKFILL, Values::truth))
                                .with("halfLifeSeconds", given.read(HALF_LIFE, Values::seconds))
                                .with(
                                        "keepHistorySeconds",
                                        given.read(
                                                KEEP,
                                                text -> text.equals("forever")
                                                        ? 0
                                                        : Math.max(1, Values.seconds(text))))));
    }

    private static int settings(Invocation call, Request request) {
        call.print(
                call.client().send(request),
                settings -> new Table()
                        .field("Backfill", settings.text("backfill"))
                        .field("Half-life", Cells.seconds(settings, "halfLifeSeconds"))
                        .field("Memory weight", settings.find("memoryWeight"))
                        .field("GPU weight", settings.find("gpuWeight"))
                        .field(
                                "Keep history",
                                settings.number("keepHistorySeconds") == 0
                                        ? "forever"
                                        : Cells.seconds(settings, "keepHistorySeconds")));
        return 0;
    }
}
