package dev.drover.cli.command.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.terminal.Sparkline;
import dev.drover.cli.terminal.Table;
import java.time.Instant;
import java.util.List;
import java.util.function.DoubleFunction;
import org.jspecify.annotations.Nullable;

/** Slots as tables for people. */
final class SlotViews {
    private static final int PLOT_WIDTH = 45;

    private SlotViews() {}

    static Table slots(List<Document> slots) {
        Table table = new Table()
                .row(
                        "ID",
                        "STATE",
                        "ACTIVITY",
                        "WORKLOAD",
                        "CPUS",
                        "MEMORY",
                        "LOAD",
                        "LOAD-1M",
                        "CPU-TIME",
                        "PEAK",
                        "DETAIL");
        for (Document slot : slots) {
            Document resources = slot.object("resources");
            table.row(
                    slot.text("id"),
                    Cells.marked(slot, "state"),
                    slot.text("activity"),
                    slot.find("workload"),
                    resources.find("cpus"),
                    Cells.size(resources, "memoryBytes"),
                    Cells.load(slot, "load"),
                    Cells.load(slot, "loadOneMinute"),
                    Cells.seconds(slot, "cpuSeconds"),
                    Cells.size(slot, "maxMemoryBytes"),
                    Cells.detail(
                            slot, slot.has("unkillable") ? "cannot kill " + unkillable(slot) : slot.find("reason")));
        }
        return table;
    }

    static String slot(Document slot) {
        List<Document> samples = slot.list("samples", Document.class);
        double cpus = slot.object("resources").real("cpus");
        Table table = new Table()
                .field("Id", slot.text("id"))
                .field("State", Cells.marked(slot, "state"))
                .field("Activity", slot.text("activity"))
                .field("Since", slot.find("since"))
                .field("Reason", Cells.detail(slot, slot.find("reason")))
                .field(
                        "Unkillable",
                        slot.has("unkillable") ? unkillable(slot) + ". The slot is held until it ends." : null)
                .field("Workload", slot.find("workload"))
                .field("Resources", slot.object("resources").resources().describe())
                .field(
                        "Load",
                        slot.has("load")
                                ? Cells.load(slot, "load") + " now, " + Cells.load(slot, "loadOneMinute")
                                        + " over a minute"
                                : null)
                .field("Load plot", plot(samples, "load", cpus, Cells::load))
                .field("CPU time", Cells.seconds(slot, "cpuSeconds"))
                .field("Memory", Cells.size(slot, "memoryBytes"))
                .field("Peak memory", Cells.size(slot, "maxMemoryBytes"))
                .field("Memory plot", plot(samples, "memoryBytes", 0, bytes -> Cells.size((long) bytes)))
                .field("Processes", slot.find("processCount"))
                .field("Observed", slot.find("observedAt"));
        return table + processes(slot);
    }

    private static String processes(Document slot) {
        List<Document> processes = slot.list("processes", Document.class);
        if (processes.isEmpty()) {
            return "";
        }
        Table table = new Table().row("PID", "STATE", "CPU-TIME", "MEMORY", "NAME");
        for (Document process : processes) {
            table.row(
                    process.text("pid"),
                    process.text("state"),
                    Cells.seconds(process, "cpuSeconds"),
                    Cells.size(process, "memoryBytes"),
                    process.text("name"));
        }
        long more = slot.number("processCount") - processes.size();
        return "\n" + table + (more > 0 ? "and " + more + " more, counted but not listed\n" : "");
    }

    private static String unkillable(Document slot) {
        Document process = slot.object("unkillable");
        return "process " + process.text("pid") + " (" + process.text("name") + "), in state " + process.text("state");
    }

    /** The scale reaches at least {@code leastTop}, so that the noise of an idle slot is not drawn as a mountain. */
    private static @Nullable String plot(
            List<Document> samples, String field, double leastTop, DoubleFunction<String> label) {
        if (samples.size() < 2) {
            return null;
        }
        double[] values = new double[samples.size()];
        double top = leastTop;
        for (int i = 0; i < values.length; i++) {
            values[i] = samples.get(i).real(field);
            top = Math.max(top, values[i]);
        }
        Instant last = requireNonNullElse(samples.get(samples.size() - 1).time("at"), Instant.now());
        return Sparkline.of(values, top, PLOT_WIDTH) + "  0 to " + label.apply(top) + ", "
                + Cells.since(samples.get(0).time("at"), last);
    }
}
