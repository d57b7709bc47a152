package dev.drover.cli.torque;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.job.BatchSystem;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** qstat's tables. Tools split their rows at blanks, so no cell is empty or holds one. */
final class Layouts {
    private static final String NONE = "--";
    private static final int NAME_WIDTH = 16;

    private Layouts() {}

    static String jobs(List<TorqueJob> jobs) {
        int[] widths = {-25, -NAME_WIDTH, -15, 8, 1, -15};
        StringBuilder text = new StringBuilder(
                        "Job ID                    Name             User            Time Use S Queue\n")
                .append(rule(widths));
        for (TorqueJob job : jobs) {
            String name = Text.harmless(job.name());
            int[] letters = name.codePoints().toArray();
            String tail = letters.length <= NAME_WIDTH
                    ? name
                    : "..." + new String(letters, letters.length - (NAME_WIDTH - 3), NAME_WIDTH - 3);
            text.append(row(
                            widths,
                            job.id(),
                            tail,
                            job.job().text("owner"),
                            requireNonNullElse(job.cpuTime(), "0"),
                            job.state(),
                            job.queue()))
                    .append('\n');
        }
        return text.toString();
    }

    static String wide(List<TorqueJob> jobs, boolean hosts, boolean oneLine) {
        int[] widths = {-23, -11, -8, -NAME_WIDTH, 6, 5, 6, 9, 9, 1, 9};
        StringBuilder text = new StringBuilder("\n" + BatchSystem.TORQUE_SERVER + ":\n")
                .append(" ".repeat(82))
                .append("Req'd       Req'd       Elap\n")
                .append(
                        "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK   Memory      Time    S   Time\n")
                .append(rule(widths));
        for (TorqueJob job : jobs) {
            text.append(row(
                            widths,
                            job.id(),
                            job.job().text("owner"),
                            job.queue(),
                            job.name(),
                            null,
                            job.nodes(),
                            job.nodes() * job.cpusOnEach(),
                            job.memory(),
                            job.walltime(),
                            job.state(),
                            job.elapsed()))
                    .append(!hosts ? "" : (oneLine ? "   " : "\n   ") + requireNonNullElse(job.hosts(), NONE))
                    .append('\n');
        }
        return text.toString();
    }

    /** The counts are of each queue's jobs, by their letters. */
    static String queues(List<Document> queues, Map<String, Map<String, Long>> counts) {
        int[] widths = {-16, 6, 8, 8, 4, 4, 3, 2};
        StringBuilder text = new StringBuilder("\nserver: " + BatchSystem.TORQUE_SERVER + "\n\n")
                .append("Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n")
                .append("---------------- ------ -------- -------- ----  --- --- --  -----\n");
        long allRunning = 0;
        long allWaiting = 0;
        for (Document queue : queues) {
            Document limits = queue.object("spec").object("limits");
            long running = count(counts, queue, "RSE");
            long waiting = count(counts, queue, "QHW");
            allRunning += running;
            allWaiting += waiting;
            text.append(row(
                            widths,
                            queue.text("name"),
                            limits.has("memoryBytes") ? TorqueJob.size(limits.number("memoryBytes")) : null,
                            null,
                            limits.has("walltimeSeconds") ? TorqueJob.time(limits.number("walltimeSeconds")) : null,
                            limits.find("nodes"),
                            running,
                            waiting,
                            null))
                    .append(isOpen(queue) ? "   E R\n" : "   D R\n");
        }
        return text.append(" ".repeat(47))
                .append("----- -----\n")
                .append(" ".repeat(47))
                .append(row(new int[] {5, 5}, allRunning, allWaiting))
                .append('\n')
                .toString();
    }

    static String queueCounts(List<Document> queues, Map<String, Map<String, Long>> counts) {
        int[] widths = {-16, 5, 6, 5, 5, 5, 5, 5, 5, 5, 5, 1, 5};
        StringBuilder text = new StringBuilder(row(
                        widths, "Queue", "Max", "Tot", "Ena", "Str", "Que", "Run", "Hld", "Wat", "Trn", "Ext", "T",
                        "Cpt"))
                .append('\n')
                .append(rule(widths));
        for (Document queue : queues) {
            text.append(row(
                            widths,
                            queue.text("name"),
                            0,
                            count(counts, queue, "QRSHWEC"),
                            isOpen(queue) ? "yes" : "no",
                            "yes",
                            count(counts, queue, "Q"),
                            count(counts, queue, "RS"),
                            count(counts, queue, "H"),
                            count(counts, queue, "W"),
                            0,
                            count(counts, queue, "E"),
                            "E",
                            count(counts, queue, "C")))
                    .append('\n');
        }
        return text.toString();
    }

    private static boolean isOpen(Document queue) {
        return !queue.object("spec").has("users")
                || !queue.object("spec").list("users", String.class).isEmpty();
    }

    private static long count(Map<String, Map<String, Long>> counts, Document queue, String letters) {
        return count(counts.getOrDefault(queue.text("name"), Map.of()), letters);
    }

    private static long count(Map<String, Long> byLetter, String letters) {
        return letters.chars()
                .mapToLong(letter -> byLetter.getOrDefault(Character.toString(letter), 0L))
                .sum();
    }

    private static String rule(int[] widths) {
        return Arrays.stream(widths)
                .mapToObj(width -> "-".repeat(Math.abs(width)))
                .collect(Collectors.joining(" ", "", "\n"));
    }

    /** A negative width sets its cell to the left, and cuts off its tail. A number is never cut. */
    private static String row(int[] widths, @Nullable Object... cells) {
        StringBuilder row = new StringBuilder();
        for (int i = 0; i < cells.length; i++) {
            int[] letters = Text.harmless(requireNonNullElse(cells[i], NONE).toString())
                    .codePoints()
                    .toArray();
            int shown = widths[i] < 0 ? Math.min(letters.length, -widths[i]) : letters.length;
            String padding = " ".repeat(Math.max(0, Math.abs(widths[i]) - shown));
            row.append(i == 0 ? "" : " ").append(widths[i] < 0 ? "" : padding);
            for (int at = 0; at < shown; at++) {
                row.appendCodePoint(Character.isSpaceChar(letters[at]) ? '_' : letters[at]);
            }
            row.append(widths[i] < 0 ? padding : "");
        }
        return row.toString();
    }

    /** The counts are by the letter of each state. */
    static String server(Map<String, Long> counts) {
        String row = "%-16s   %3s   %3s   %3s   %3s   %3s   %3s   %3s   %3s   %3s %s%n";
        return String.format(
                        Locale.ROOT,
                        row,
                        "Server",
                        "Max",
                        "Tot",
                        "Que",
                        "Run",
                        "Hld",
                        "Wat",
                        "Trn",
                        "Ext",
                        "Com",
                        "Status")
                + String.format(
                        Locale.ROOT,
                        row,
                        "-".repeat(16),
                        "---",
                        "---",
                        "---",
                        "---",
                        "---",
                        "---",
                        "---",
                        "---",
                        "---",
                        "-".repeat(10))
                + String.format(
                        Locale.ROOT,
                        row,
                        BatchSystem.TORQUE_SERVER,
                        0,
                        count(counts, "QHWRSEC"),
                        count(counts, "Q"),
                        count(counts, "RS"),
                        count(counts, "H"),
                        count(counts, "W"),
                        0,
                        count(counts, "E"),
                        count(counts, "C"),
                        "Active");
    }
}
