package dev.drover.cli.reading;

import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import java.util.List;
import java.util.function.Function;

/** What a file came to, and a sentence for each thing in it that will not be quite so. */
public record Reading<T>(T result, List<String> warnings) {
    /** Turns the reader's faults into a failure that names each line. {@code file} is only for the messages, and is empty if there is none. */
    public static <T> Reading<T> of(String file, Function<Warnings, T> reader) {
        return of(file, Site.UNASKED, reader);
    }

    public static <T> Reading<T> of(String file, Site site, Function<Warnings, T> reader) {
        Warnings warnings = new Warnings(site);
        try {
            T result = reader.apply(warnings);
            if (!warnings.hasRefusals()) {
                return new Reading<>(result, placed(file, warnings.byLine()));
            }
        } catch (Fault e) {
            warnings.refuse(e);
        }
        throw Failure.of(null, placed(file, warnings.refusalsByLine()));
    }

    private static List<String> placed(String file, List<Warnings.Warning> all) {
        return all.stream()
                .map(warning -> place(file, warning.line()) + warning.text())
                .toList();
    }

    /** The result, once the user has been told the warnings. */
    public T told(Terminal terminal) {
        warnings.forEach(terminal::warn);
        return result;
    }

    private static String place(String file, int line) {
        return file.isEmpty()
                ? ""
                : (file.equals("-") ? "The input" : file) + (line > 0 ? ", line " + line : "") + ": ";
    }
}
