package dev.drover.cli.syntax;

import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Suggestions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What followed a command's name: its options by name, its operands, and the words after {@code --}. */
public record Arguments(Map<String, List<String>> options, List<String> beforeDashes, List<String> afterDashes) {
    /** Options may stand anywhere before {@code --}. */
    static Arguments parse(Command command, List<String> words) {
        Map<String, List<String>> options = new HashMap<>();
        List<String> operands = new ArrayList<>();
        Deque<String> rest = new ArrayDeque<>(words);
        for (String word = rest.poll(); word != null && !word.equals("--"); word = rest.poll()) {
            if (!word.startsWith("-") || word.equals("-")) {
                operands.add(word);
                // As with rsh itself, the words after the host are the command's, whatever they look like.
                if (command.name().equals("rsh") && !"--".equals(rest.peek())) {
                    break;
                }
                continue;
            }
            int end = !word.startsWith("--") ? 2 : word.contains("=") ? word.indexOf('=') : word.length();
            Option option = option(command, word.substring(0, end), word);
            String attached = end == word.length() ? null : word.substring(word.charAt(end) == '=' ? end + 1 : end);
            List<String> values = options.computeIfAbsent(option.name(), name -> new ArrayList<>());
            if (!values.isEmpty() && option.value() != null && !option.repeats()) {
                throw Failure.usage(option.name() + " is given twice. Give it once.");
            }
            values.add(value(option, attached, rest));
        }
        return new Arguments(options, operands, List.copyOf(rest));
    }

    private static Option option(Command command, String name, String word) {
        List<String> names = new ArrayList<>();
        for (Option option : command.allOptions()) {
            if (name.equals(option.name())
                    || (name.equals(option.letter()) && (option.value() != null || word.equals(name)))) {
                return option;
            }
            names.add(option.name());
        }
        String typed = word.startsWith("--") ? name : word;
        String otherwise =
                command.operands().contains("COMMAND") ? "Put -- before a program and its arguments, or see " : "See ";
        throw Failure.usage("'drover " + command.name() + "' has no option " + typed + ". "
                + Suggestions.closest(typed, names)
                        .map(near -> "Did you mean " + near + "?")
                        .orElse(otherwise + "'drover " + command.name() + " --help'."));
    }

    private static String value(Option option, @Nullable String attached, Deque<String> rest) {
        if (option.value() == null) {
            if (attached != null) {
                throw Failure.usage(option.name() + " takes no value. Give it alone.");
            }
            return "";
        }
        String value = attached != null || rest.isEmpty() || rest.element().startsWith("--") ? attached : rest.remove();
        if (value == null || value.isEmpty()) {
            throw Failure.usage(option.name() + " needs a value. Write " + option.name() + " " + option.value() + ".");
        }
        return value;
    }

    void checkOperands(Command command) {
        if (command.operands().startsWith("(") || command.operands().startsWith("[")) {
            return;
        }
        boolean optionalTail = command.operands().endsWith("]");
        int wanted =
                command.operands().isEmpty() ? 0 : command.operands().split(" ", -1).length - (optionalTail ? 1 : 0);
        int most = wanted + (optionalTail ? 1 : 0);
        List<String> given = operands();
        String usage = " Usage: drover " + (command.name() + " " + command.operands()).strip();
        if (given.size() < wanted) {
            throw Failure.usage("An argument is missing." + usage);
        } else if (given.size() > most && !command.operands().matches(".*\\.\\.\\.]?")) {
            throw Failure.usage("The argument '" + given.get(most) + "' is one too many." + usage);
        } else if ((optionalTail || command.operands().endsWith("COMMAND...") ? given.subList(0, wanted) : given)
                .contains("")) {
            throw Failure.usage("An argument is empty." + usage);
        }
    }

    public List<String> operands() {
        List<String> all = new ArrayList<>(beforeDashes);
        all.addAll(afterDashes);
        return all;
    }

    public List<String> afterFirst() {
        List<String> all = operands();
        return all.subList(1, all.size());
    }

    public boolean has(Option option) {
        return options.containsKey(option.name());
    }

    public List<String> all(Option option) {
        return options.getOrDefault(option.name(), List.of());
    }

    public @Nullable String text(Option option) {
        return has(option) ? all(option).get(0) : null;
    }

    /** The option's value as {@code reader} reads it. The reader's refusal is bad usage. */
    public <T> @Nullable T read(Option option, Function<String, T> reader) {
        return has(option) ? readAll(option, reader).get(0) : null;
    }

    /** Each value of an option that repeats. */
    public <T> List<T> readAll(Option option, Function<String, T> reader) {
        List<T> values = new ArrayList<>();
        try {
            for (String text : all(option)) {
                values.add(reader.apply(text));
            }
        } catch (RefusedException e) {
            throw Failure.usage(option.name() + ": " + e.getMessage());
        }
        return values;
    }
}
