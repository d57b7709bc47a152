package dev.drover.cli.slurmtools;

import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The tables of sacct, sacctmgr and sshare. With no delimiter the columns are padded, and a value that is too long ends in a plus sign. */
record Columns(List<Column> columns, @Nullable String delimiter, boolean endsWithIt, StringBuilder text) {
    /** A negative width sets it to the left. */
    record Column(String name, int width) {
        /** Each that is known is written {@code Name%WIDTH}. Any beginning of a name will do. */
        static Column of(String item, List<String> all, String remedy) {
            String[] parts = item.split("%", 2);
            String[] known = all.stream()
                    .filter(field ->
                            !parts[0].isEmpty() && field.regionMatches(true, 0, parts[0], 0, parts[0].length()))
                    .findFirst()
                    .orElseThrow(() -> Failure.failed(
                            "Invalid field requested: \"" + Checks.shortened(parts[0]) + "\". " + remedy))
                    .split("%", 2);
            return new Column(known[0], (int)
                    new Directive("The width of " + known[0], parts.length == 1 ? known[1] : parts[1], 0)
                            .whole(-9999, 9999));
        }
    }

    /** Of rows whose values go by the names of the columns, as the options of sacctmgr and sshare ask. */
    static String table(LongOptions given, String format, List<String> known, List<Map<String, String>> rows) {
        String remedy = "Give some of: "
                + known.stream()
                        .map(field -> field.substring(0, field.indexOf('%')))
                        .collect(Collectors.joining(", ")) + ".";
        Columns table = new Columns(
                Values.names(format).stream()
                        .map(item -> Column.of(item, known, remedy))
                        .toList(),
                given.has("parsable") || given.has("parsable2") ? "|" : null,
                given.has("parsable"),
                new StringBuilder());
        if (!given.has("noheader")) {
            table.addHeader();
        }
        rows.forEach(row -> table.add(name -> row.getOrDefault(name, "")));
        return table.text().toString();
    }

    void addHeader() {
        add(name -> name);
        if (delimiter == null) {
            columns.forEach(
                    column -> text.append("-".repeat(Math.abs(column.width()))).append(' '));
            text.append('\n');
        }
    }

    void add(UnaryOperator<String> valueOf) {
        for (int i = 0; i < columns.size(); i++) {
            String value = valueOf.apply(columns.get(i).name());
            int width = delimiter == null ? Math.abs(columns.get(i).width()) : 0;
            boolean cut = width > 0 && value.codePointCount(0, value.length()) > width;
            Format.fit(
                    text,
                    cut ? value.substring(0, value.offsetByCodePoints(0, width - 1)) + "+" : value,
                    width,
                    columns.get(i).width() > 0);
            text.append(delimiter == null ? " " : endsWithIt || i + 1 < columns.size() ? delimiter : "");
        }
        text.append('\n');
    }
}
