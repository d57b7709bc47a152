package dev.drover.cli.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.Directive;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Slurm's spellings of a time limit and of a start. */
public final class SlurmTimes {
    private static final Pattern LIMIT = Pattern.compile("(?:(\\d{1,9})-)?(\\d{1,9})(?::(\\d{1,9}))?(?::(\\d{1,9}))?");
    private static final Pattern FROM_NOW =
            Pattern.compile("now(?:\\+(\\d{1,7})(?:(second|minute|hour|day|week)s?)?)?");

    private SlurmTimes() {}

    /** In seconds, rounded up to a minute; absent for no limit. */
    public static @Nullable Long limit(Directive option) {
        if (option.value().matches("(?i)unlimited|infinite|-1")) {
            return null;
        }
        Matcher time = LIMIT.matcher(option.value().endsWith("-") ? option.value() + "0" : option.value());
        if (!time.matches()) {
            throw option.invalid("Write minutes, or a time like 1:30:00 or 2-12:00.");
        }
        boolean fromHours = time.group(1) != null || time.group(4) != null;
        long seconds = field(time, 1) * 86_400
                + (fromHours
                        ? field(time, 2) * 3600 + field(time, 3) * 60 + field(time, 4)
                        : field(time, 2) * 60 + field(time, 3));
        return option.walltime((seconds + 59) / 60 * 60);
    }

    private static long field(Matcher time, int group) {
        return time.group(group) == null ? 0 : Long.parseLong(time.group(group));
    }

    public static Instant start(Directive option, ZonedDateTime now) {
        String text = option.value()
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^(midnight|tomorrow)$", "00:00")
                .replaceFirst("^noon$", "12:00");
        Matcher later = FROM_NOW.matcher(text);
        try {
            if (later.matches()) {
                ChronoUnit unit = ChronoUnit.valueOf(
                        requireNonNullElse(later.group(2), "second").toUpperCase(Locale.ROOT) + "S");
                return now.plus(field(later, 1), unit).toInstant().truncatedTo(ChronoUnit.SECONDS);
            } else if (text.contains("-")) {
                return LocalDateTime.parse(text.contains("t") ? text : text + "T00:00")
                        .atZone(now.getZone())
                        .toInstant();
            }
            ZonedDateTime today = now.with(LocalTime.parse(text.indexOf(':') == 1 ? "0" + text : text));
            return (today.isAfter(now) ? today : today.plusDays(1)).toInstant();
        } catch (DateTimeException e) {
            throw option.invalid("Write a time like 22:30, 2030-01-31T22:30 or now+2hours.");
        }
    }
}
