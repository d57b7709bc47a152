package dev.drover.cli.syntax;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.Ipv4;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Readers for options' values. Each refuses what it cannot read. */
public final class Values {
    private Values() {}

    public static Function<String, Long> whole(long least, long most) {
        return text -> {
            if (!text.matches("-?\\d{1,18}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
                throw notAllowed(text, "Give a whole number from " + least + " to " + most + ".");
            }
            return Long.parseLong(text);
        };
    }

    public static BigDecimal cpus(String text) {
        if (!text.matches("\\d{1,9}(\\.\\d{1,9})?|\\.\\d{1,9}") || new BigDecimal(text).signum() == 0) {
            throw notAllowed(text, "Give a positive number, such as 2 or 0.5.");
        }
        return Cpus.of(new BigDecimal(text)).count();
    }

    public static long memory(String text) {
        long bytes = Sizes.parse(text);
        if (bytes == 0) {
            throw notAllowed(text, "Give a size above zero.");
        }
        return bytes;
    }

    public static long seconds(String text) {
        return Durations.seconds(Durations.parse(text));
    }

    /** A time with or without its zone, or a duration from now, as RFC 3339. */
    public static String time(String text) {
        String plain = text.strip().replace(' ', 'T');
        if (!plain.matches("\\d{4}-.*")) {
            return Instant.now()
                    .plus(Durations.parse(text))
                    .truncatedTo(ChronoUnit.MILLIS)
                    .toString();
        }
        try {
            return (plain.matches(".*T.*([Zz]|[+-]\\d\\d:\\d\\d)")
                            ? OffsetDateTime.parse(plain).toInstant()
                            : LocalDateTime.parse(plain.contains("T") ? plain : plain + "T00:00")
                                    .atZone(ZoneId.systemDefault())
                                    .toInstant())
                    .toString();
        } catch (DateTimeParseException e) {
            throw notAllowed(text, "Write a time like 2030-01-31T22:00, or a duration like 2h.");
        }
    }

    /** The same, but a duration is before now. */
    public static String pastTime(String text) {
        return text.strip().matches("\\d{4}-.*")
                ? time(text)
                : Instant.now()
                        .minus(Durations.parse(text))
                        .truncatedTo(ChronoUnit.MILLIS)
                        .toString();
    }

    public static BigDecimal number(String text) {
        if (!text.matches("\\d{1,12}(\\.\\d{1,9})?")) {
            throw notAllowed(text, "Give a number, such as 8 or 0.25.");
        }
        return new BigDecimal(text);
    }

    public static String oneOf(String text, List<String> choices) {
        if (!choices.contains(text)) {
            throw notAllowed(text, "Choose from " + String.join(", ", choices) + ".");
        }
        return text;
    }

    public static boolean truth(String text) {
        return oneOf(text, List.of("true", "false")).equals("true");
    }

    /** A comma list of an enum's wire names. */
    public static List<String> states(String text, Enum<?>[] states) {
        List<String> choices = Arrays.stream(states).map(Enum::toString).toList();
        return Arrays.stream(text.split(",", -1))
                .map(state -> oneOf(state.strip(), choices))
                .toList();
    }

    /** Text that can stand in an HTTP header. */
    public static String key(String text) {
        if (!text.matches("[!-~]{1,200}")) {
            throw notAllowed(text, "Use up to 200 ASCII letters, digits and punctuation marks.");
        }
        return text;
    }

    public static String address(String text) {
        return Ipv4.format(Ipv4.parse("The value", text.strip()));
    }

    public static RefusedException notAllowed(String text, String remedy) {
        return Refusal.invalid("'" + Checks.shortened(text) + "' is not allowed.", remedy)
                .exception();
    }

    /** With commas between them. */
    public static List<String> names(String text) {
        return Stream.of(text.split(",", -1))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
