package dev.drover.cli.command.job;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Views;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a finished job used, against what it asked for. */
final class Efficiency {
    private Efficiency() {}

    /** With {@code efficiency}: the parts that it used, each absent if it was not asked for or not measured. */
    static Document added(Document job) {
        Document spec = job.object("spec");
        Document usage = job.object("usage");
        double seconds = Math.max(
                        1,
                        Duration.between(job.time("startedAt"), job.time("finishedAt"))
                                        .toMillis()
                                - 1000 * Views.suspendedSeconds(job))
                / 1000.0;
        double given = cpus(job) * seconds;
        return job.with(
                "efficiency",
                Document.empty()
                        .with(
                                "cpu",
                                usage.has("cpuSeconds") ? rounded(Math.min(1, usage.real("cpuSeconds") / given)) : null)
                        .with(
                                "memory",
                                usage.has("maxMemoryBytes") && memory(job) > 0
                                        ? rounded(usage.real("maxMemoryBytes") / memory(job))
                                        : null)
                        .with(
                                "time",
                                spec.has("walltimeSeconds") ? rounded(seconds / spec.real("walltimeSeconds")) : null)
                        .with(
                                "idleCpuHours",
                                usage.has("cpuSeconds")
                                        ? rounded(Math.max(0, given - usage.real("cpuSeconds")) / 3600)
                                        : null));
    }

    private static BigDecimal rounded(double number) {
        return BigDecimal.valueOf(number).setScale(4, RoundingMode.HALF_UP);
    }

    private static List<Document> shares(Document job) {
        return job.has("shares")
                ? job.list("shares", Document.class).stream()
                        .map(share -> share.object("resources"))
                        .toList()
                : Collections.nCopies((int) Math.max(1, job.object("spec").number("nodes")), job.object("spec"));
    }

    private static double cpus(Document job) {
        return shares(job).stream().mapToDouble(share -> share.real("cpus")).sum();
    }

    /** Of its largest host, since the peak is that of one host too. */
    private static long memory(Document job) {
        return shares(job).stream()
                .mapToLong(share -> share.number("memoryBytes"))
                .max()
                .orElse(0);
    }

    static Table table(List<Document> jobs) {
        Table table = new Table()
                .row(
                        "ID",
                        "NAME",
                        "OWNER",
                        "ACCOUNT",
                        "STATE",
                        "CPUS",
                        "CPU-USED",
                        "MEMORY",
                        "MEMORY-USED",
                        "WALLTIME",
                        "TIME-USED",
                        "IDLE-CPU-HOURS");
        for (Document job : jobs) {
            Document spec = job.object("spec");
            Document used = job.object("efficiency");
            table.row(
                    job.text("id"),
                    spec.has("name") ? Text.shortened(spec.text("name"), Views.NAME_WIDTH) : null,
                    job.text("owner"),
                    spec.find("account"),
                    job.text("state"),
                    rounded(cpus(job)).stripTrailingZeros().toPlainString(),
                    percent(used, "cpu"),
                    memory(job) == 0 ? null : Cells.size(memory(job)),
                    percent(used, "memory"),
                    Cells.seconds(spec, "walltimeSeconds"),
                    percent(used, "time"),
                    used.find("idleCpuHours"));
        }
        return table;
    }

    private static @Nullable String percent(Document used, String field) {
        return used.has(field) ? Math.round(100 * used.real(field)) + "%" : null;
    }
}
