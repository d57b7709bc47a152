package dev.drover.cli.pbs;

import dev.drover.cli.reading.Directive;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The time that {@code -a} gives: {@code [[[[CC]YY]MM]DD]hhmm[.SS]}. What is left out makes it the next such time. */
final class StartTime {
    private static final Pattern TIME = Pattern.compile("((?:\\d\\d){0,4})(\\d\\d)(\\d\\d)(?:\\.(\\d\\d))?");

    private StartTime() {}

    static Instant read(Directive option, ZonedDateTime now) {
        Matcher time = TIME.matcher(option.value());
        try {
            if (time.matches()) {
                String day = time.group(1);
                String whole = now.toLocalDate().toString().replace("-", "").substring(0, 8 - day.length()) + day;
                ZonedDateTime start = LocalDate.parse(whole, DateTimeFormatter.BASIC_ISO_DATE)
                        .atTime(
                                Integer.parseInt(time.group(2)),
                                Integer.parseInt(time.group(3)),
                                time.group(4) == null ? 0 : Integer.parseInt(time.group(4)))
                        .atZone(now.getZone());
                return (start.isAfter(now)
                                ? start
                                : switch (day.length()) {
                                    case 0 -> start.plusDays(1);
                                    case 2 -> start.plusMonths(1);
                                    case 4 -> start.plusYears(1);
                                    default -> start;
                                })
                        .toInstant();
            }
        } catch (DateTimeException e) {
            // As for any other text that is no time.
        }
        throw option.invalid("Write a time as [[[[CC]YY]MM]DD]hhmm[.SS], such as 2230.");
    }
}
