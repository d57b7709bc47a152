package dev.drover.cli.demo;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Terminal.Colour;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Draws what the VMs and jobs did after the scheduler resumed: a row for each VM, and for each slot that ran jobs. */
final class Timeline {
    private static final int LABEL_WIDTH = 12;
    private static final int WIDTH = 60;
    private static final int TICK = 15;

    private final Instant start;
    private final List<Row> vms = new ArrayList<>();
    private final Map<String, Row> slots =
            new TreeMap<>(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
    private Instant end;

    private enum Phase {
        QUEUED('·', Colour.DIM),
        CLONING('▒', Colour.YELLOW),
        STARTING('░', Colour.CYAN),
        RUNNING('█', Colour.GREEN),
        JOB('▆', Colour.BLUE),
        FAILED('x', Colour.RED),
        NONE(' ', Colour.DIM);

        private final char glyph;
        private final Colour colour;

        Phase(char glyph, Colour colour) {
            this.glyph = glyph;
            this.colour = colour;
        }
    }

    private record Change(Instant at, Phase phase) {}

    private record Row(String label, List<Change> changes) {}

    Timeline(Instant start) {
        this.start = start;
        this.end = start.plusMillis(WIDTH);
    }

    void addVm(String name, List<Document> events) {
        Row row = new Row(name, new ArrayList<>(List.of(new Change(start, Phase.QUEUED))));
        vms.add(row);
        add(
                row,
                events,
                Map.of(
                        "cloneStarted",
                        Phase.CLONING,
                        "cloneFinished",
                        Phase.STARTING,
                        "started",
                        Phase.RUNNING,
                        "ended",
                        Phase.NONE));
    }

    void addJob(String slot, List<Document> events) {
        Row row = slots.computeIfAbsent(slot, label -> new Row(label, new ArrayList<>()));
        add(row, events, Map.of("placed", Phase.STARTING, "started", Phase.JOB, "ended", Phase.NONE));
    }

    private void add(Row row, List<Document> events, Map<String, Phase> phases) {
        for (Document event : events) {
            Instant at = event.time("at");
            Phase phase = event.text("state").equals("failed") ? Phase.FAILED : phases.get(event.text("type"));
            if (at != null && phase != null) {
                row.changes().add(new Change(at, phase));
                end = at.isAfter(end) ? at : end;
            }
        }
    }

    Duration length() {
        return Duration.between(start, end);
    }

    String draw(Terminal terminal) {
        StringBuilder text = new StringBuilder();
        vms.forEach(row -> text.append(draw(row, terminal)));
        slots.values().forEach(row -> text.append(draw(row, terminal)));
        StringBuilder times = new StringBuilder();
        for (int column = 0; column <= WIDTH; column += TICK) {
            times.append(Text.padded(
                    column == 0
                            ? "0"
                            : Durations.format(length().multipliedBy(column).dividedBy(WIDTH)),
                    TICK));
        }
        StringJoiner legend = new StringJoiner("  ");
        Stream.of(Phase.QUEUED, Phase.CLONING, Phase.STARTING, Phase.RUNNING, Phase.JOB)
                .forEach(phase -> legend.add(paint(terminal, phase, 1) + " "
                        + (phase == Phase.RUNNING
                                ? "VM running"
                                : phase == Phase.JOB
                                        ? "job running"
                                        : phase.name().toLowerCase(Locale.ROOT))));
        String indent = " ".repeat(LABEL_WIDTH);
        String segment = "─".repeat(TICK - 1);
        return text + indent + "└" + (segment + "┴").repeat(WIDTH / TICK - 1) + segment + "┘\n" + indent
                + times.toString().stripTrailing() + "\n" + indent + legend + "\n";
    }

    private String draw(Row row, Terminal terminal) {
        Phase[] cells = new Phase[WIDTH + 1];
        Arrays.fill(cells, Phase.NONE);
        int next = 0;
        for (Change change :
                row.changes().stream().sorted(Comparator.comparing(Change::at)).toList()) {
            long column = Duration.between(start, change.at()).toMillis() * WIDTH / length().toMillis();
            // A phase shorter than a column still gets one, at the cost of the phase after it.
            int from = (int) Math.min(WIDTH, Math.max(next, column));
            Arrays.fill(cells, from, cells.length, change.phase());
            next = change.phase() == Phase.NONE || change.phase() == Phase.QUEUED ? from : from + 1;
        }
        StringBuilder bar = new StringBuilder(Text.padded(row.label(), LABEL_WIDTH));
        for (int from = 0, to = 1; to <= cells.length; to++) {
            if (to == cells.length || cells[to] != cells[from]) {
                bar.append(paint(terminal, cells[from], to - from));
                from = to;
            }
        }
        return bar.toString().stripTrailing() + "\n";
    }

    private static String paint(Terminal terminal, Phase phase, int columns) {
        String text = String.valueOf(phase.glyph).repeat(columns);
        return phase == Phase.NONE ? text : terminal.paint(phase.colour, text);
    }
}
