package dev.drover.cli.reading;

import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import java.util.List;
import java.util.function.Function;

/** What a file came to, and a sentence for each thing in it that will not be quite so. */
public record Reading<T>(T result, List<String> warnings) {
    /** Turns the reader's {@link Fault} into a failure that names the line. {@code file} is only for the messages. */
    public static <T> Reading<T> of(String file, Function<Warnings, T> reader) {
        Warnings warnings = new Warnings();
        try {
            T result = reader.apply(warnings);
            return new Reading<>(
                    result,
                    warnings.byLine().stream()
                            .map(warning -> place(file, warning.line()) + warning.text())
                            .toList());
        } catch (Fault e) {
            throw Failure.failed(place(file, e.line()) + e.getMessage());
        }
    }

    /** The result, once the user has been told the warnings. */
    public T told(Terminal terminal) {
        warnings.forEach(terminal::warn);
        return result;
    }

    private static String place(String file, int line) {
        return (file.equals("-") ? "The input" : file) + (line > 0 ? ", line " + line : "") + ": ";
    }
}
