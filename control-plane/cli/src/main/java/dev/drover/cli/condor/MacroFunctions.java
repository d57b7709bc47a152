package dev.drover.cli.condor;

import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.protocol.api.job.Transfer;
import java.math.BigDecimal;
import java.util.IllegalFormatException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** {@code $ENV()}, {@code $INT()} and their like. */
final class MacroFunctions {
    private static final long COST_OF_AN_EXPRESSION = 100;

    private final Macros macros;
    private final Environment environment;

    MacroFunctions(Macros macros, Environment environment) {
        this.macros = macros;
        this.environment = environment;
    }

    String call(String function, String arguments, Directive within, int depth) {
        String name = function.toUpperCase(Locale.ROOT);
        Directive call = within.part("$" + function + "()", arguments);
        String[] parts = arguments.split(",", 2);
        if (name.equals("ENV")) {
            String[] variable = arguments.split(":", 2);
            return environment.inherited().getOrDefault(variable[0].strip(), variable.length == 2 ? variable[1] : "");
        } else if (name.equals("INT") || name.equals("REAL")) {
            return formatted(
                    call,
                    number(call, parts[0], depth),
                    name.equals("INT"),
                    parts.length == 2 ? parts[1].strip() : null);
        } else if (name.equals("CHOICE") && parts.length == 2) {
            String list = parts[1].contains(",") ? parts[1] : macros.lookUp(parts[1], within, depth);
            List<String> choices = List.of(list.split(",", -1));
            return choices.get((int)
                            call.whole(Long.toString((long) number(call, parts[0], depth)), 0, choices.size() - 1))
                    .strip();
        } else if (name.matches("F[FPDNXBQA]*|BASENAME|DIRNAME")) {
            String letters = name.equals("BASENAME") ? "NX" : name.equals("DIRNAME") ? "P" : name.substring(1);
            return pathParts(macros.lookUp(arguments, within, depth), letters);
        }
        throw call.unsupported(
                name.equals("$")
                        ? "Nothing is taken from the matched machine: read the file that _CONDOR_MACHINE_AD names."
                        : "The functions are $ENV, $INT, $REAL, $CHOICE, $F, $BASENAME and $DIRNAME. Write $(DOLLAR) for a dollar sign.");
    }

    /** Of a macro's name, or of an expression. */
    private double number(Directive call, String text, int depth) {
        String expression = macros.value(text) == null ? text : macros.lookUp(text, call, depth);
        macros.spend(COST_OF_AN_EXPRESSION, "", call);
        return Constants.number(call.part(call.name(), expression), "Give a number, or an expression that is one.");
    }

    private static String formatted(Directive call, double number, boolean whole, @Nullable String format) {
        if (format == null) {
            return whole
                    ? Long.toString((long) number)
                    : BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
        }
        try {
            if (format.matches("[^%]*%[-+ 0]?\\d{0,2}(\\.\\d{1,2})?[dxXoefg][^%]*")) {
                return String.format(Locale.ROOT, format, whole ? (Object) (long) number : (Object) number);
            }
        } catch (IllegalFormatException e) {
            // As for any other format that does not fit.
        }
        throw call.invalid("Give a format like " + (whole ? "%03d." : "%.2f."));
    }

    private String pathParts(String written, String letters) {
        String path =
                letters.contains("F") && !written.startsWith("/") ? environment.workDir() + "/" + written : written;
        String directory = path.substring(0, path.lastIndexOf('/') + 1);
        String file = path.substring(directory.length());
        int dot = file.lastIndexOf('.') > 0 ? file.lastIndexOf('.') : file.length();
        String front = letters.contains("P")
                ? directory
                : letters.contains("D") && !directory.isEmpty() ? Transfer.lastName(directory) + "/" : "";
        String back = (letters.contains("N") ? file.substring(0, dot) : "")
                + (letters.contains("X") ? file.substring(dot) : "");
        String result = letters.matches(".*[PDNX].*") ? front + back : path;
        if (letters.contains("B")) {
            result = back.isEmpty()
                    ? result.replaceFirst("/$", "")
                    : letters.contains("N") ? result : result.replaceFirst("^\\.", "");
        }
        String quote = !letters.contains("Q") ? "" : letters.contains("A") ? "'" : "\"";
        return quote + result + quote;
    }
}
