package dev.drover.cli.reading;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** The comments at the top of a script, down to its first command. Only there does a batch system look for directives. */
public final class ScriptHead {
    private final List<String> lines;
    private final int end;

    /** What follows the prefix on one line. */
    public record Line(String text, int number) {}

    /** A line that starts with the prefix is no command, whatever the prefix is. */
    public ScriptHead(String script, String prefix) {
        lines = List.of(script.split("\n", -1));
        int at = 0;
        for (boolean continued = false; at < lines.size(); at++) {
            String line = lines.get(at).strip();
            boolean directive = continued || (!prefix.isEmpty() && line.startsWith(prefix));
            if (!directive && !line.isEmpty() && !line.startsWith("#") && !(at == 0 && line.equals(":"))) {
                break;
            }
            continued = directive && line.endsWith("\\");
        }
        end = at;
    }

    /** Torque's way: they may be indented, and go on after a backslash. */
    public List<Line> loose(String prefix) {
        List<Line> found = new ArrayList<>();
        for (int at = 0; at < end; at++) {
            if (starts(lines.get(at).strip(), prefix)) {
                int number = at + 1;
                StringBuilder text = new StringBuilder(lines.get(at).strip().substring(prefix.length()));
                while (!text.isEmpty() && text.charAt(text.length() - 1) == '\\' && at + 1 < end) {
                    text.setLength(text.length() - 1);
                    String next = lines.get(++at).stripTrailing();
                    text.append(starts(next, prefix) ? next.substring(prefix.length()) : next);
                }
                found.add(new Line(text.toString(), number));
            }
        }
        return found;
    }

    /** Slurm's way: in the first column, on one line. */
    public List<Line> strict(String prefix) {
        return IntStream.range(0, end)
                .filter(at -> starts(lines.get(at), prefix))
                .mapToObj(at -> new Line(lines.get(at).substring(prefix.length()), at + 1))
                .toList();
    }

    /** Of the first line that looks like a directive and is none, for each way of being so. */
    public void warnOfStrays(String prefix, boolean mayBeIndented, Warnings warnings) {
        Set<String> said = new HashSet<>();
        for (int at = 0; at < lines.size(); at++) {
            String line = lines.get(at).strip();
            if (line.regionMatches(true, 0, prefix, 0, prefix.length())
                    && line.substring(prefix.length()).stripLeading().startsWith("-")) {
                String why = at >= end
                        ? "it follows the first command"
                        : !line.startsWith(prefix)
                                ? "it is not in capitals"
                                : !mayBeIndented && !lines.get(at).startsWith(prefix) ? "it is indented" : null;
                if (why != null && said.add(why)) {
                    warnings.ignored(
                            new Directive(prefix, "", at + 1), why + ", so it is a comment, as are any more like it");
                }
            }
        }
    }

    private static boolean starts(String line, String prefix) {
        return !prefix.isEmpty()
                && line.startsWith(prefix)
                && (line.length() == prefix.length() || !Character.isLetterOrDigit(line.charAt(prefix.length())));
    }
}
