package dev.drover.cli.reading;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Suggestions;
import dev.drover.protocol.api.Checks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Words as getopt_long reads them. Each option comes out under its whole long name.
 *
 * @param operands the other words
 */
public record LongOptions(List<Directive> options, List<String> operands) {
    /**
     * One program's options.
     *
     * @param entries each is a letter and a colon, if it has one; its name; and then = if it needs a value, or ? if it may have one
     */
    public record Table(String program, List<String> entries) {
        public Table(String program, String entries) {
            this(program, List.of(entries.split(" ")));
        }

        /** With {@code inOrder}, the first operand ends the options. */
        public LongOptions parse(List<String> words, int line, boolean inOrder) {
            List<Directive> options = new ArrayList<>();
            List<String> operands = new ArrayList<>();
            Deque<String> rest = new ArrayDeque<>(words);
            while (!rest.isEmpty() && !(inOrder && !operands.isEmpty())) {
                String word = rest.remove();
                ShellWords.refuseTypographicDash(word, line);
                if (word.equals("--") && line == 0) {
                    break;
                } else if (word.startsWith("-") && word.length() > (word.startsWith("--") ? 2 : 1)) {
                    options.add(option(word, rest, line));
                } else {
                    operands.add(word);
                }
            }
            operands.addAll(rest);
            return new LongOptions(options, operands);
        }

        private Directive option(String word, Deque<String> rest, int line) {
            boolean isLong = word.startsWith("--");
            int end = !isLong ? 2 : word.contains("=") ? word.indexOf('=') : word.length();
            String entry = isLong ? byName(word.substring(2, end), line) : byLetter(word, line);
            String attached = end == word.length() ? null : word.substring(isLong ? end + 1 : end);
            Directive option = new Directive("--" + name(entry), requireNonNullElse(attached, ""), line);
            if (entry.endsWith("=")) {
                String value = attached == null ? rest.poll() : attached;
                if (value == null || (value.isEmpty() && line > 0)) {
                    throw new Fault(line, option.name() + " needs a value. Give one, with no blank after =.");
                }
                return option.part(option.name(), value);
            } else if (attached == null || entry.endsWith("?")) {
                return option;
            } else if (isLong) {
                throw option.invalid("It takes no value.");
            }
            rest.push("-" + attached);
            return option.part(option.name(), "");
        }

        private static String name(String entry) {
            return entry.substring(
                    entry.indexOf(':') + 1, entry.length() - (entry.endsWith("=") || entry.endsWith("?") ? 1 : 0));
        }

        private String byLetter(String word, int line) {
            for (String entry : entries) {
                if (entry.charAt(0) == word.charAt(1) && entry.charAt(1) == ':') {
                    return entry;
                }
            }
            throw new Fault(
                    line,
                    program + " has no option " + Checks.shortened(word)
                            + (word.length() > 2
                                    ? ". A long one starts with two hyphens."
                                    : ". Correct it, or leave it out."));
        }

        /** Any beginning that only one name has will do. */
        private String byName(String typed, int line) {
            for (String wanted : List.of(typed, typed.toLowerCase(Locale.ROOT))) {
                List<String> begun = entries.stream()
                        .filter(entry -> name(entry).startsWith(wanted))
                        .sorted(Comparator.comparing(Table::name))
                        .toList();
                if (begun.size() == 1 || (begun.size() > 1 && name(begun.get(0)).equals(wanted))) {
                    return begun.get(0);
                } else if (!begun.isEmpty()) {
                    throw new Fault(
                            line,
                            "--" + typed + " could be --" + name(begun.get(0)) + " or --" + name(begun.get(1))
                                    + ". Write it out.");
                }
            }
            throw new Fault(
                    line,
                    program + " has no option --" + Checks.shortened(typed) + ". "
                            + Suggestions.closest(
                                            typed.toLowerCase(Locale.ROOT),
                                            entries.stream().map(Table::name).toList())
                                    .map(near -> "Did you mean --" + near + "?")
                                    .orElse("Correct it, or leave it out."));
        }
    }

    public boolean has(String name) {
        return last(name) != null;
    }

    /** The name is without its hyphens. */
    public @Nullable Directive last(String name) {
        Directive last = null;
        for (Directive option : options) {
            last = option.name().length() == name.length() + 2 && option.name().endsWith(name) ? option : last;
        }
        return last;
    }

    public @Nullable String text(String name) {
        Directive last = last(name);
        return last == null ? null : last.value();
    }

    /** The items between the commas, of every option that has one of these names. */
    public List<String> list(String... names) {
        return options.stream()
                .filter(option -> List.of(names).contains(option.name().substring(2)))
                .flatMap(option -> Stream.of(option.value().split(",", -1)))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }
}
