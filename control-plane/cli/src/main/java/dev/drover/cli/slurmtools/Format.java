package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The two format languages of squeue and sinfo: {@code %.9P} by letter, and {@code Partition:.9} by name. */
record Format(String prefix, List<Column> columns) {
    /** For sinfo's {@code %#P}: as wide as its widest value. */
    static final int WIDEST = -1;

    private static final Pattern BY_LETTER = Pattern.compile("(\\.?)(\\d{0,4}|#)([A-Za-z])(.*)", Pattern.DOTALL);
    private static final Pattern SIZE = Pattern.compile("(\\.?)(\\d{0,4})(.*)", Pattern.DOTALL);
    private static final int USUAL_WIDTH = 20;

    /** The name is in lower case. The letter is 0 if it has none. */
    record Field(String name, char letter, String header) {}

    /** A width of 0 takes the value as it is. Any other cuts it or pads it. */
    record Column(Field field, int width, boolean right, String suffix) {}

    /** One command's fields. */
    record Fields(List<Field> all) {
        /** From lines of "name letter HEADER", with a dash for no letter. */
        static Fields of(String lines) {
            List<Field> all = new ArrayList<>();
            for (String line : lines.strip().split("\n", -1)) {
                String[] words = line.split(" ", 3);
                all.add(new Field(words[0], words[1].equals("-") ? 0 : words[1].charAt(0), words[2]));
            }
            return new Fields(all);
        }

        Field byLetter(char letter) {
            for (Field field : all) {
                if (field.letter() == letter) {
                    return field;
                }
            }
            throw unknown("%" + letter);
        }

        Format letters(String format) {
            if (format.equals("%all")) {
                return new Format(
                        "",
                        all.stream()
                                .filter(field -> field.letter() != 0)
                                .map(field -> new Column(field, 0, false, "|"))
                                .toList());
            }
            String[] parts = format.split("%", -1);
            List<Column> columns = new ArrayList<>();
            for (int i = 1; i < parts.length; i++) {
                Matcher part = BY_LETTER.matcher(parts[i]);
                if (part.matches()) {
                    columns.add(new Column(
                            byLetter(part.group(3).charAt(0)),
                            part.group(2).equals("#") ? WIDEST : Integer.parseInt("0" + part.group(2)),
                            !part.group(1).isEmpty(),
                            part.group(4)));
                } else if (!parts[i].isEmpty()) {
                    throw unknown("%" + parts[i]);
                }
            }
            return new Format(parts[0], columns);
        }

        Format names(String format) {
            List<Column> columns = new ArrayList<>();
            for (String item : format.split(",", -1)) {
                String[] parts = item.split(":", 2);
                Field field = all.stream()
                        .filter(known -> known.name().equalsIgnoreCase(parts[0].strip()))
                        .findFirst()
                        .orElseThrow(() -> unknown(parts[0]));
                Matcher size = SIZE.matcher(parts.length == 1 ? Integer.toString(USUAL_WIDTH) : parts[1]);
                size.matches();
                columns.add(new Column(
                        field,
                        Integer.parseInt("0" + size.group(2)),
                        !size.group(1).isEmpty(),
                        size.group(3)));
            }
            return new Format("", columns);
        }

        /** What the options ask for; or else the variables NAME_FORMAT and NAME_FORMAT2; or else the usual letters. */
        Format chosen(LongOptions given, Environment environment, String variable, String usual) {
            boolean plain = given.options().stream()
                    .noneMatch(
                            option -> option.name().matches("--([fF]ormat|long|summarize|list-reasons|steps|start)"));
            String byLetter = plain ? environment.get(variable) : given.text("format");
            String byName = plain ? environment.get(variable + "2") : given.text("Format");
            return byLetter == null && byName != null ? names(byName) : letters(requireNonNullElse(byLetter, usual));
        }

        /** By keys such as {@code P,t,-p}. */
        <T> Comparator<T> order(String keys, Function<String, Comparator<T>> byField) {
            Comparator<T> order = Comparator.comparingInt(unused -> 0);
            boolean falling = false;
            for (int i = 0; i < keys.length(); i++) {
                char key = keys.charAt(i);
                if (Character.isLetter(key)) {
                    Comparator<T> next = byField.apply(byLetter(key).name());
                    order = order.thenComparing(falling ? next.reversed() : next);
                }
                falling = key == '-';
            }
            return order;
        }

        private static Failure unknown(String field) {
            return Failure.failed(
                    "Invalid format specification: " + Checks.shortened(field) + ". docs/slurm.md lists the fields.");
        }
    }

    boolean hasAny(Set<String> names) {
        return columns.stream().anyMatch(column -> names.contains(column.field().name()));
    }

    <T> String table(List<T> rows, BiFunction<T, String, String> value, boolean header) {
        int[] widths = columns.stream()
                .mapToInt(column -> column.width() != WIDEST
                        ? column.width()
                        : Math.max(
                                9,
                                rows.stream()
                                        .mapToInt(row -> value.apply(
                                                        row, column.field().name())
                                                .length())
                                        .max()
                                        .orElse(0)))
                .toArray();
        StringBuilder text = new StringBuilder();
        for (int row = header ? -1 : 0; row < rows.size(); row++) {
            text.append(prefix);
            for (int i = 0; i < widths.length; i++) {
                Column column = columns.get(i);
                String name = column.field().name();
                String cell = row < 0 ? column.field().header() : value.apply(rows.get(row), name);
                // A time that was cut would be another time.
                boolean whole = row >= 0 && widths[i] > 0 && name.startsWith("time") && cell.length() > widths[i];
                fit(text, cell, whole ? 0 : widths[i], column.right());
                text.append(column.suffix());
            }
            text.append('\n');
        }
        return text.toString();
    }

    static void fit(StringBuilder line, String value, int width, boolean right) {
        String shown = Text.harmless(value);
        int length = shown.codePointCount(0, shown.length());
        if (width > 0 && length >= width) {
            line.append(shown, 0, shown.offsetByCodePoints(0, width));
        } else {
            String blanks = " ".repeat(Math.max(0, width - length));
            line.append(right ? blanks : shown).append(right ? shown : blanks);
        }
    }
}
