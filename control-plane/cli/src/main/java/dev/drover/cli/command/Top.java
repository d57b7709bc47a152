package dev.drover.cli.command;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.RawMode;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import dev.drover.cli.terminal.Window;
import dev.drover.protocol.agent.AgentProtocol;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** {@code top}: the cluster at a glance. Load is sampled and has no events, so it is read again at the samples' own pace. */
public final class Top {
    private static final Option ONCE =
            Option.flag("--once", "Print it once, as it does when the output is no terminal");
    private static final String ENTER = "\033[?1049h\033[?25l";
    private static final String LEAVE = "\033[?25h\033[?1049l";
    private static final int CONTROL_C = 3;
    private static final int BAR = 20;

    private Top() {}

    public static Command command() {
        return Command.of("top", "Watch the busiest hosts and slots; q leaves", "", Top::run, ONCE);
    }

    private static int run(Invocation call) {
        if (call.json()) {
            throw Failure.usage("top is for people. Use 'drover host list' and 'drover slot list' with -o json.");
        } else if (call.arguments().has(ONCE)
                || !Boolean.getBoolean("drover.stdout.terminal")
                || Window.now().isEmpty()) {
            call.terminal().print(page(call.client(), Integer.MAX_VALUE));
            return 0;
        }
        String page = page(call.client(), Window.now().map(Window::rows).orElse(24));
        CompletableFuture<Integer> left = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> call.terminal().print(LEAVE)));
        try (RawMode keys = RawMode.enter(call.terminal())) {
            call.terminal().print(ENTER);
            Relay.start(left, () -> {
                for (int key = 0; key >= 0 && key != 'q' && key != CONTROL_C; ) {
                    key = System.in.read();
                }
                left.complete(0);
            });
            while (!left.isDone()) {
                Window window = Window.now().orElse(new Window(24, 80));
                call.terminal()
                        .print(page.lines()
                                .limit(window.rows())
                                .map(line -> Text.shortened(line, Math.max(4, window.columns() - 1)) + "\033[K")
                                .collect(Collectors.joining("\r\n", "\033[H", "\033[J")));
                left.copy()
                        .completeOnTimeout(0, AgentProtocol.SAMPLE.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
                CompletableFuture<String> next =
                        CompletableFuture.supplyAsync(() -> pageOrFault(call.client(), window.rows()));
                CompletableFuture.anyOf(next, left).join();
                page = next.getNow(page);
            }
        } finally {
            call.terminal().print(LEAVE);
        }
        return 0;
    }

    private static String pageOrFault(Client client, int rows) {
        try {
            return page(client, rows);
        } catch (Failure e) {
            return Text.harmless(e.getMessage()) + "\nTrying again; q leaves.";
        }
    }

    private static String page(Client client, int rows) {
        Request status = Request.get("scheduler");
        Document scheduler = client.send(status.within(Duration.ofSeconds(6), Duration.ZERO));
        List<Document> hosts = client.list(Request.get("hosts"));
        List<Document> slots = client.list(Request.get("slots")).stream()
                .filter(slot -> slot.has("workload"))
                .toList();
        long vms = slots.stream()
                .filter(slot -> slot.text("workload").startsWith("vm/"))
                .count();
        String states = hosts.stream()
                .collect(Collectors.groupingBy(host -> host.text("state"), TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(state -> state.getValue() + " " + state.getKey())
                .collect(Collectors.joining(", "));
        int hostRows = Math.max(1, (rows - 7) / 3);
        return "Hosts: " + (hosts.isEmpty() ? "none" : states)
                + (scheduler.is("paused") ? ". The scheduler is paused" : "")
                + "\nJobs:  " + (slots.size() - vms) + " in slots, " + scheduler.text("waitingJobs") + " waiting"
                + "\nVMs:   " + vms + " in slots, " + scheduler.text("waitingVms") + " waiting\n\n"
                + hosts(hosts, hostRows) + "\n" + slots(slots);
    }

    /** Those that are not up come first. */
    private static Table hosts(List<Document> hosts, int most) {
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

    private static Table slots(List<Document> slots) {
        Table table = new Table().row("SLOT", "WORK", "ACTIVITY", "CPUS", "LOAD", "MEMORY", "CPU-TIME");
        slots.stream()
                .sorted(Comparator.comparingDouble(slot -> -slot.real("load")))
                .forEach(slot -> table.row(
                        slot.text("id"),
                        slot.text("workload"),
                        slot.text("activity"),
                        slot.object("resources").text("cpus"),
                        Cells.load(slot, "load"),
                        Cells.size(slot, "memoryBytes"),
                        Cells.seconds(slot, "cpuSeconds")));
        return table;
    }
}
