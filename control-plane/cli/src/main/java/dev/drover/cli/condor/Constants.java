package dev.drover.cli.condor;

import dev.drover.cli.reading.Directive;
import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import java.time.Instant;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Values that a submit file may write as ClassAd expressions, and that must be known at once. */
final class Constants {
    private static final Pattern SIZE =
            Pattern.compile("(?i)(\\d{1,20}(?:\\.\\d{0,20})?|\\.\\d{1,20})\\s*(?:([kmgt])b?)?");
    private static final long MIB = 1 << 20;

    private Constants() {}

    static double number(Directive setting, String remedy) {
        if (setting.value().matches("\\d{1,15}")) {
            return Long.parseLong(setting.value());
        }
        if (Expression.syntaxError(setting.value()).isEmpty()
                && Expression.parse(setting.value()).evaluate(Ad.EMPTY, Ad.EMPTY, Instant.now())
                        instanceof Value.Numeric number
                && Double.isFinite(number.asDouble())) {
            return number.asDouble();
        }
        throw setting.invalid(setting.value().contains("#") ? "A comment needs a line of its own." : remedy);
    }

    static long whole(Directive setting, long least, long most) {
        return setting.whole(Long.toString((long) Math.ceil(number(setting, "Give a whole number."))), least, most);
    }

    static boolean truth(Directive setting) {
        String word = setting.value().toLowerCase(Locale.ROOT);
        return word.matches("t|y|yes|true")
                || (!word.matches("f|n|no|false") && number(setting, "Give true or false.") != 0);
    }

    /** MiB when bare, and rounded up to one. */
    static long memory(Directive setting) {
        Matcher size = SIZE.matcher(setting.value());
        long bytes = size.matches()
                ? setting.bytes(size.group(1), size.group(2) == null ? MIB : Directive.unit(size.group(2)))
                : setting.bytes(
                        Double.toString(number(
                                setting,
                                "Write a size like 2048 or 1.5 GB; an expression cannot read the job's attributes.")),
                        MIB);
        if (bytes < 0) {
            throw setting.invalid("Give a size above zero.");
        }
        return (bytes + MIB - 1) / MIB * MIB;
    }
}
