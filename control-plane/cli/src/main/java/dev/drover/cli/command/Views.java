package dev.drover.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Durations;
import dev.drover.protocol.HostList;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Jobs, what they share with VMs, and histories as tables for people. */
public final class Views {
    public static final int NAME_WIDTH = 40;

    private Views() {}

    public static Table jobs(List<Document> jobs) {
        Table table = new Table().row("ID", "NAME", "STATE", "HOST", "CPUS", "MEMORY", "TIME", "OWNER", "DETAIL");
        for (Document job : jobs) {
            Document spec = job.object("spec");
            String name = requireNonNullElse(
                    spec.find("name"),
                    spec.has("command")
                            ? spec.list("command", String.class).get(0)
                            : spec.has("script") ? "(script)" : "(hidden)");
            table.row(
                    job.text("id"),
                    Text.shortened(name, NAME_WIDTH),
                    Cells.marked(job, "state"),
                    hosts(job),
                    spec.has("tasks")
                            ? spec.object("tasks").text("count") + "x" + spec.text("cpus")
                            : spec.find("cpus"),
                    Cells.size(spec, "memoryBytes"),
                    runTime(job),
                    job.text("owner"),
                    detail(job));
        }
        return table;
    }

    private static @Nullable String hosts(Document job) {
        List<String> all = job.has("shares")
                ? job.list("shares", Document.class).stream()
                        .map(share -> share.text("host"))
                        .toList()
                : job.list("hosts", String.class);
        return all.isEmpty() ? job.find("host") : HostList.compress(all);
    }

    public static Table job(Document job) {
        Document spec = job.object("spec");
        Document usage = job.object("usage");
        Document array = spec.object("array");
        return workload(job)
                .field("Members", counts(job))
                .field(
                        "Array",
                        array.has("maxRunning")
                                ? array.text("indices") + "%" + array.text("maxRunning")
                                : array.find("indices"))
                .field("Command", words(spec.list("command", String.class)))
                .field("Script", spec.has("script") ? Text.shortened(spec.text("script"), 70) : null)
                .field("Arguments", words(spec.list("args", String.class)))
                .field(
                        "Environment",
                        words(List.copyOf(spec.object("env").fields().keySet())))
                .field("Directory", spec.find("workDir"))
                .field("Written for", spec.object("origin").find("system"))
                .field(
                        "Warnings",
                        spec.object("origin").has("warnings")
                                ? String.join(" ", spec.object("origin").list("warnings", String.class))
                                : null)
                .field("Stdin", spec.find("stdin"))
                .field("Stdout", spec.find("stdout"))
                .field("Stderr", spec.find("stderr"))
                .field(
                        "Walltime",
                        spec.has("walltimeSeconds")
                                ? Durations.format(Duration.ofSeconds(spec.number("walltimeSeconds")))
                                : null)
                .field("Queue", spec.find("queue"))
                .field("QOS", spec.find("qos"))
                .field("First in line", spec.is("first") ? "yes" : null)
                .field("Container", spec.find("container"))
                .field("Nodes", spec.find("nodes"))
                .field("Tasks", spec.object("tasks").find("count"))
                .field("Exclusive", spec.is("exclusive") ? "yes" : null)
                .field(
                        "Hosts",
                        job.has("shares")
                                ? job.list("shares", Document.class).stream()
                                        .map(share -> share.text("host") + " ("
                                                + share.object("resources")
                                                        .resources()
                                                        .describe() + ")")
                                        .collect(Collectors.joining(", "))
                                : words(job.list("hosts", String.class)))
                .field("Priority", spec.find("priority"))
                .field("Not before", spec.find("notBefore"))
                .field(
                        "Depends on",
                        words(spec.list("dependencies", Document.class).stream()
                                .map(on -> on.text("type") + ":" + on.text("job"))
                                .toList()))
                .field("Retries", spec.find("retries"))
                .field("Requirements", spec.find("requirements"))
                .field("Rank", spec.find("rank"))
                .field("Rerunnable", spec.is("rerunnable") ? "yes" : null)
                .field("Submitted", job.find("submittedAt"))
                .field("Started", job.find("startedAt"))
                .field("Finished", job.find("finishedAt"))
                .field("Run time", runTime(job))
                .field("Exit code", job.find("exitCode"))
                .field("Signal", job.find("signal"))
                .field("CPU time", Cells.seconds(usage, "cpuSeconds"))
                .field("Peak memory", Cells.size(usage, "maxMemoryBytes"));
    }

    public static Table history(List<Document> events) {
        Table table = new Table().row("TIME", "EVENT", "STATE", "HOST", "BY", "DETAIL");
        events.forEach(event -> table.row(
                event.text("at"),
                event.text("type"),
                event.text("state"),
                event.find("host"),
                event.find("by"),
                event.find("reason")));
        return table;
    }

    /** What rules each host out, or nothing for work that does not wait. */
    static String rulings(Document why) {
        List<Document> rulings = why.list("rulings", Document.class);
        Table table = new Table().row("HOSTS", "CAUSE", "WHICH");
        for (Document ruling : rulings) {
            List<String> hosts = ruling.list("hosts", String.class);
            table.row(
                    ruling.text("count"),
                    ruling.text("cause"),
                    String.join(",", hosts) + (hosts.size() < ruling.number("count") ? ",..." : ""));
        }
        return new Table()
                        .field("Place in line", why.find("placeInLine"))
                        .field("Estimated start", why.find("estimatedStartAt"))
                + (rulings.isEmpty() ? "" : table.toString());
    }

    /** What there is to say beyond the state. */
    public static @Nullable String detail(Document workload) {
        return Cells.detail(workload, ownDetail(workload));
    }

    private static @Nullable String ownDetail(Document workload) {
        if (!workload.has("counts")) {
            return workload.has("reason") || !isBusy(workload) ? workload.find("reason") : operation(workload);
        }
        boolean waits = workload.text("state").matches("queued|running") && workload.has("reason");
        return counts(workload) + (waits ? "; " + workload.text("reason") : "");
    }

    public static Table workload(Document workload) {
        return new Table()
                .field("Id", workload.text("id"))
                .field("Name", workload.object("spec").find("name"))
                .field("State", Cells.marked(workload, "state"))
                .field("Reason", Cells.detail(workload, workload.find("reason")))
                .field("Owner", workload.find("owner"))
                .field("Account", workload.object("spec").find("account"))
                .field("Reservation", workload.object("spec").find("reservation"))
                .field("Host", workload.find("host"))
                .field("Slot", workload.find("slot"))
                .field("Attempt", workload.number("attempt") == 0 ? null : workload.text("attempt"))
                .field("Resources", workload.object("spec").resources().describe())
                .field(
                        "From pools",
                        Cells.joined(
                                workload.object("spec").object("pools").fields().entrySet().stream()
                                        .map(pool -> pool.getValue() + " " + pool.getKey())
                                        .toList(),
                                ", "))
                .field(
                        "Notices",
                        Cells.joined(workload.object("spec").object("notices").list("events", String.class), ", "))
                .field(
                        "Leases",
                        words(workload.object("spec").list("leases", Document.class).stream()
                                .map(use -> use.text("lease") + (use.is("shared") ? ":shared" : ""))
                                .toList()));
    }

    private static @Nullable String counts(Document array) {
        Document counts = array.object("counts");
        StringJoiner text = new StringJoiner(", ");
        for (String state : counts.fields().keySet()) {
            if (counts.number(state) > 0) {
                text.add(counts.number(state) + " " + state);
            }
        }
        return text.length() == 0 ? null : text.toString();
    }

    private static @Nullable String words(List<String> words) {
        return words.isEmpty() ? null : words.stream().map(Text::quoted).collect(Collectors.joining(" "));
    }

    public static double suspendedSeconds(Document job) {
        Instant since = job.time("suspendedAt");
        return job.real("suspendedSeconds")
                + (since == null
                        ? 0
                        : Math.max(0, Duration.between(since, Instant.now()).toMillis()) / 1000.0);
    }

    private static @Nullable String runTime(Document job) {
        return Cells.since(
                job.time("startedAt"),
                requireNonNullElse(job.time("finishedAt"), Instant.now())
                        .minusMillis((long) (1000 * suspendedSeconds(job))));
    }

    public static boolean isBusy(Document vm) {
        return vm.object("operation").text("state").equals("running");
    }

    /** "snapshot clean succeeded", "migrate to lab2 failed: it has no room". */
    public static String operation(Document vm) {
        Document operation = vm.object("operation");
        String type = operation.text("type");
        String link = switch (type) {
            case "migrate", "revert" -> " to ";
            case "save-disk" -> " as ";
            default -> " ";
        };
        return type
                + (operation.has("subject") ? link + operation.text("subject") : "")
                + (isBusy(vm) ? " is under way" : " " + operation.text("state"))
                + (operation.has("reason") ? ": " + operation.text("reason") : "");
    }
}
