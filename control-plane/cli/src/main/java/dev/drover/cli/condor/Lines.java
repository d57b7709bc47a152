package dev.drover.cli.condor;

import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A submit file's lines, with comments dropped and continuations joined. */
final class Lines {
    private final String[] lines;
    private final int includedAt;
    private int next;

    /** All the lines of a file that another includes count as the line that includes it; otherwise give 0. */
    Lines(String text, int includedAt) {
        lines = text.split("\n", -1);
        this.includedAt = includedAt;
    }

    /** Absent at the end. */
    ScriptHead.@Nullable Line next() {
        StringBuilder text = new StringBuilder();
        int first = 0;
        while (next < lines.length) {
            String line = lines[next++].replace('\u00a0', ' ').strip();
            if (line.startsWith("#") || (line.isEmpty() && first == 0)) {
                continue;
            }
            first = first == 0 ? next : first;
            if (!line.endsWith("\\")) {
                text.append(line);
                break;
            }
            text.append(line, 0, line.length() - 1);
        }
        return first == 0 ? null : new ScriptHead.Line(text.toString().strip(), includedAt > 0 ? includedAt : first);
    }

    /** The lines down to the one that starts with this. */
    List<String> until(String end, int begunAt) {
        List<String> found = new ArrayList<>();
        for (ScriptHead.Line line = next(); line != null; line = next()) {
            if (line.text().startsWith(end)) {
                return found;
            }
            found.add(line.text());
        }
        throw new Fault(
                begunAt,
                "What begins here is not closed. End it with " + Checks.shortened(end) + " on a line of its own.");
    }
}
