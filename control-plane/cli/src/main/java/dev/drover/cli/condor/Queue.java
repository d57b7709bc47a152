package dev.drover.cli.condor;

import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One {@code queue} statement.
 *
 * @param count how many jobs there are for each row
 */
record Queue(long count, List<String> variables, List<Row> rows) {
    static final int MOST_JOBS = 100_000;

    private static final Pattern KEYWORD = Pattern.compile("(?i)(?<![^\\s,])(in|from|matching)(?![^\\s(\\[])");
    private static final Pattern SLICE = Pattern.compile("\\[(-?\\d{1,9})?:(-?\\d{1,9})?(?::([1-9]\\d{0,8})?)?]");

    /** Its index is that in the whole list, whatever a slice leaves out. */
    record Row(int index, String text) {}

    /** The statement's value is what follows the word, with its macros expanded. */
    static Queue read(Directive statement, Lines following, Environment environment) {
        Matcher keyword = KEYWORD.matcher(statement.value());
        if (!keyword.find()) {
            return new Queue(count(statement, statement.value()), List.of(), List.of(new Row(0, "")));
        }
        List<String> words = new ArrayList<>(split(statement.value().substring(0, keyword.start())));
        List<String> variables = new ArrayList<>();
        while (!words.isEmpty() && words.get(words.size() - 1).matches("[\\p{L}_][\\p{L}\\w.]*")) {
            variables.add(0, words.remove(words.size() - 1).toLowerCase(Locale.ROOT));
        }
        String form = keyword.group().toLowerCase(Locale.ROOT);
        String rest = statement.value().substring(keyword.end()).strip();
        String kind = form.equals("matching") && rest.matches("(?is)(files|dirs|any)[\\s(\\[].*")
                ? rest.split("[\\s(\\[]", 2)[0]
                : "";
        rest = rest.substring(kind.length()).strip();
        Matcher slice = SLICE.matcher(rest);
        boolean sliced = slice.lookingAt();
        List<String> rows = rows(
                statement,
                form,
                kind.toLowerCase(Locale.ROOT),
                rest.substring(sliced ? slice.end() : 0).strip(),
                following,
                environment);
        return new Queue(
                count(statement, String.join(" ", words)),
                variables.isEmpty() ? List.of("item") : variables,
                (sliced ? sliced(rows, slice) : IntStream.range(0, rows.size()))
                        .mapToObj(at -> new Row(at, rows.get(at)))
                        .toList());
    }

    private static long count(Directive statement, String text) {
        return text.isBlank() ? 1 : Constants.whole(statement.part("The queue count", text), 0, MOST_JOBS);
    }

    private static List<String> rows(
            Directive statement, String form, String kind, String list, Lines following, Environment environment) {
        List<String> lines = new ArrayList<>();
        if (list.startsWith("(")) {
            lines.add(list.substring(1, list.length() - (list.endsWith(")") ? 1 : 0))
                    .strip());
            if (!list.endsWith(")")) {
                lines.addAll(following.until(")", statement.line()));
            }
        } else if (list.isEmpty() || list.endsWith("|") || list.equals("-")) {
            throw statement.unsupported("Give the list in parentheses, or in a file. No command is run for it.");
        } else if (form.equals("from")) {
            lines.addAll(SubmitFile.included(statement, list, environment)
                    .lines()
                    .map(String::strip)
                    .toList());
        } else {
            lines.add(list);
        }
        lines.removeIf(line -> line.isEmpty() || line.startsWith("#"));
        if (form.equals("from")) {
            return lines;
        }
        List<String> items =
                lines.stream().flatMap(line -> split(line).stream()).toList();
        return form.equals("in") ? items : Globs.matching(statement, items, kind, environment.file(""));
    }

    private static List<String> split(String text) {
        return Stream.of(text.split("[,\\s]+")).filter(word -> !word.isEmpty()).toList();
    }

    /** As in Python. */
    private static IntStream sliced(List<String> rows, Matcher slice) {
        int end = bound(slice.group(2), rows.size(), rows.size());
        int step = slice.group(3) == null ? 1 : Integer.parseInt(slice.group(3));
        return IntStream.iterate(bound(slice.group(1), 0, rows.size()), at -> at < end, at -> at + step);
    }

    private static int bound(@Nullable String text, int otherwise, int size) {
        int at = text == null ? otherwise : Integer.parseInt(text);
        return Math.min(size, Math.max(0, at < 0 ? size + at : at));
    }

    /** The last variable takes the rest of the row. */
    Map<String, String> variablesOf(int row) {
        Map<String, String> values = new LinkedHashMap<>();
        String[] fields = rows.get(row).text().split("[ \t]*+,[ \t]*+|[ \t]++", Math.max(1, variables.size()));
        for (int i = 0; i < variables.size(); i++) {
            values.put(variables.get(i), i < fields.length ? fields[i] : "");
        }
        String index = Integer.toString(rows.get(row).index());
        values.putIfAbsent("itemindex", index);
        values.putIfAbsent("row", index);
        return values;
    }
}
