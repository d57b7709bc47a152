package dev.drover.cli.reading;

import dev.drover.cli.client.Document;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.JobSignal;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One option or setting, wherever it was given.
 *
 * @param name as its author knows it, such as {@code -l} or {@code --mem}
 * @param value empty for a switch
 * @param line 0 if it is not from the file
 */
public record Directive(String name, String value, int line) implements Warnings.Subject {
    @Override
    public String label() {
        return Checks.shortened(name);
    }

    public Directive part(String partName, String partValue) {
        return new Directive(partName, partValue, line);
    }

    public Fault invalid(String remedy) {
        return new Fault(line, label() + " cannot be '" + Checks.shortened(value) + "'. " + remedy);
    }

    /** For what would change the result if it were left out. */
    public Fault unsupported(String remedy) {
        return new Fault(
                line,
                "Drover cannot honour " + label() + (value.isEmpty() ? "" : " '" + Checks.shortened(value) + "'") + ". "
                        + remedy);
    }

    public long whole(long least, long most) {
        return whole(value, least, most);
    }

    /** Of a part of the value. */
    public long whole(String text, long least, long most) {
        String digits = text.strip();
        if (!digits.matches("[+-]?\\d{1,18}") || Long.parseLong(digits) < least || Long.parseLong(digits) > most) {
            throw invalid("Give a whole number from " + least + " to " + most + ".");
        }
        return Long.parseLong(digits);
    }

    /** A count of units, rounded up to a byte. */
    public long bytes(String count, long unit) {
        BigDecimal bytes =
                new BigDecimal(count).multiply(BigDecimal.valueOf(unit)).setScale(0, RoundingMode.UP);
        if (bytes.compareTo(BigDecimal.valueOf(1L << 50)) > 0) {
            throw invalid("Ask for at most 1 PiB.");
        }
        return bytes.longValue();
    }

    /** What a letter of {@code kmgtp} stands for, in any case. */
    public static long unit(String letter) {
        return 1L << (10 * ("kmgtp".indexOf(letter.toLowerCase(Locale.ROOT)) + 1));
    }

    /** A part of the value that names a signal. */
    public String signal(String text) {
        try {
            new JobSignal(text, null).number();
            return text;
        } catch (RefusedException e) {
            throw invalid(e.refusal().detail());
        }
    }

    /** Absent for 0, which is no limit. */
    public @Nullable Long walltime(long seconds) {
        if (seconds > Duration.ofDays(3650).toSeconds()) {
            throw invalid("Ask for at most ten years.");
        }
        return seconds == 0 ? null : seconds;
    }

    /** {@code 1-9:2,20%3} as the API takes it. */
    public Document array() {
        String[] parts = value.split("%", 2);
        try {
            return Document.empty()
                    .with("indices", ArrayIndices.parse(parts[0]).toString())
                    .with("maxRunning", parts.length == 1 ? null : whole(parts[1], 1, ArrayIndices.MOST_MEMBERS));
        } catch (RefusedException e) {
            throw invalid(e.refusal().detail());
        }
    }
}
