package dev.drover.cli.command.status;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.terminal.Table;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The cluster at one moment, as {@code top} shows it. The slots are those that have work. */
record ClusterSnapshot(Document scheduler, List<Document> hosts, List<Document> slots) {
    private static final int BAR = 20;
    /** The totals, two headings and the gaps between. */
    private static final int OTHER_ROWS = 7;

    private static final Duration SILENCE = Duration.ofSeconds(10);

    /** Tries only once, since an old picture that stays on the screen would pass for the present. */
    static ClusterSnapshot take(Client client) {
        return new ClusterSnapshot(
                client.send(once("scheduler")),
                client.list(once("hosts")),
                client.list(once("slots")).stream()
                        .filter(slot -> slot.has("workload"))
                        .toList());
    }

    private static Request once(String resource) {
        return Request.get(resource).within(SILENCE, Duration.ZERO);
    }

    /** Hosts get a third of the rows, or all that the slots leave. */
    String text(int rows) {
        String states = hosts.stream()
                .collect(Collectors.groupingBy(host -> host.text("state"), TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(state -> state.getValue() + " " + state.getKey())
                .collect(Collectors.joining(", "));
        int room = Math.max(3, rows - OTHER_ROWS);
        return "Hosts: " + (hosts.isEmpty() ? "none" : states)
                + (scheduler.is("paused") ? ". The scheduler is paused" : "")
                + "\nJobs:  " + placed("job/") + " in slots, " + scheduler.text("waitingJobs") + " waiting"
                + "\nVMs:   " + placed("vm/") + " in slots, " + scheduler.text("waitingVms") + " waiting\n\n"
                + hostTable(Math.max(room / 3, room - slots.size())) + "\n" + slotTable();
    }

    /** A job on several hosts, or a VM that is moving, has several slots. */
    private long placed(String kind) {
        return slots.stream()
                .map(slot -> slot.text("workload"))
                .filter(work -> work.startsWith(kind))
                .distinct()
                .count();
    }

    /** Those that are not up come first. */
    private Table hostTable(int most) {
        Table table = new Table().row("HOST", "STATE", "ALLOCATED", "CPUS", "MEMORY", "LOAD", "OWNER");
        hosts.stream()
                .sorted(Comparator.comparing(
                                (Document host) -> host.text("state").equals("up"))
                        .thenComparingDouble(host -> -host.real("totalLoad")))
                .limit(most)
                .forEach(host -> {
                    Document used = host.object("allocated");
                    Document all = host.object("capacity");
                    int filled =
                            (int) Math.min(BAR, Math.ceil(BAR * used.real("cpus") / Math.max(0.001, all.real("cpus"))));
                    table.row(
                            host.text("name"),
                            host.text("state"),
                            "#".repeat(filled) + ".".repeat(BAR - filled),
                            used.text("cpus") + "/" + all.text("cpus"),
                            Cells.size(used, "memoryBytes"),
                            Cells.load(host, "totalLoad"),
                            Cells.load(host, "ownerLoad"));
                });
        return table;
    }

    private Table slotTable() {
        Table table = new Table().row("SLOT", "WORK", "ACTIVITY", "CPUS", "LOAD", "MEMORY", "CPU-TIME");
        slots.stream()
                .sorted(Comparator.comparingDouble(slot -> -slot.real("load")))
                .forEach(slot -> table.row(
                        slot.text("id"),
                        slot.text("workload"),
                        Cells.marked(slot, "activity"),
                        slot.object("resources").text("cpus"),
                        Cells.load(slot, "load"),
                        Cells.size(slot, "memoryBytes"),
                        Cells.seconds(slot, "cpuSeconds")));
        return table;
    }
}
