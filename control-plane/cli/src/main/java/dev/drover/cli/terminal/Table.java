package dev.drover.cli.terminal;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Text in aligned columns. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    /** An absent value is a dash, so that awk still finds each column; in the last column it is left out. */
    public Table row(@Nullable String... cells) {
        List<String> row = new ArrayList<>();
        for (int i = 0; i < cells.length; i++) {
            row.add(Text.harmless(requireNonNullElse(cells[i], i == cells.length - 1 ? "" : "-")));
        }
        rows.add(row);
        return this;
    }

    /** A label and its value, or nothing if there is no value. */
    public Table field(String label, @Nullable String value) {
        return value == null ? this : row(label + ":", value);
    }

    /** As RFC 4180 has it. A cell that a spreadsheet would take for a formula is marked as text. */
public String csv() { return rows.stream().map(row -> row.stream().map(Table::csv).collect(Collectors.joining(",", "", "\r\n"))).collect(Collectors.joining()); }

private static String csv(String cell) {
 String text = cell.equals("-") ? "" : cell.matches("(?s)\\s*[=+@-].*") && !cell.matches("-[\\d.]+") ? "'" + cell : cell;
 return text.matches("(?s).*[\",;].*") ? '"' + text.replace("\"", "\"\"") + '"' : text; }

@Override
    public String toString() {
        int[] widths = new int[rows.isEmpty() ? 0 : rows.get(0).size()];
        for (List<String> row : rows) {
            for (int i = 0; i < widths.length - 1; i++) {
                widths[i] = Math.max(widths[i], Text.width(row.get(i)) + 2);
            }
        }
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                line.append(Text.padded(row.get(i), widths[i]));
            }
            text.append(line.toString().stripTrailing()).append('\n');
        }
        return text.toString();
    }
}
