package dev.drover.protocol;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people write and read them. */
public final class Durations {
    private static final Pattern CLOCK = Pattern.compile("(\\d{1,6}):([0-5]?\\d):([0-5]?\\d)");
    private static final String AMOUNT = "(\\d{1,9}(?:\\.\\d{1,9})?)";
    private static final Pattern UNITS = Pattern.compile(
            "(?=.)(?:" + AMOUNT + "d)?(?:" + AMOUNT + "h)?(?:" + AMOUNT + "m)?(?:" + AMOUNT + "s)?(?:" + AMOUNT
                    + "ms)?",
            Pattern.CASE_INSENSITIVE);
    private static final long[] UNIT_MILLIS = {86_400_000, 3_600_000, 60_000, 1000, 1};

    private Durations() {}

    /** Reads {@code 90s}, {@code 1h30m} or {@code 01:30:00}. A bare number is ambiguous, and so is {@code 1:30}. */
    public static Duration parse(String text) {
        Matcher clock = CLOCK.matcher(text.strip());
        if (clock.matches()) {
            return Duration.ofHours(Long.parseLong(clock.group(1)))
                    .plusMinutes(Long.parseLong(clock.group(2)))
                    .plusSeconds(Long.parseLong(clock.group(3)));
        }
        Matcher units = UNITS.matcher(text.strip());
        if (!units.matches()) {
            String fault =
                    text.strip().matches("[\\d.]+|\\d+:\\d+") ? "has no unit, so it is ambiguous" : "is not a duration";
            throw Refusal.invalid("'" + text + "' " + fault + ".", "Write a duration like 90s, 1h30m or 01:30:00.")
                    .exception();
        }
        BigDecimal millis = BigDecimal.ZERO;
        for (int unit = 0; unit < UNIT_MILLIS.length; unit++) {
            String amount = requireNonNullElse(units.group(unit + 1), "0");
            millis = millis.add(new BigDecimal(amount).multiply(BigDecimal.valueOf(UNIT_MILLIS[unit])));
        }
        return Duration.ofMillis(millis.setScale(0, RoundingMode.UP).longValueExact());
    }

    /** Whole seconds, rounded up. */
    public static long seconds(Duration duration) {
        return duration.plusMillis(999).toSeconds();
    }

    /** "250ms", "4.2s", "1h30m": the two largest units. */
    public static String format(Duration duration) {
        long millis = Math.max(0, duration.toMillis());
        long seconds = millis / 1000;
        if (millis < 1000) {
            return millis + "ms";
        } else if (seconds < 60) {
            long tenths = seconds < 10 ? millis % 1000 / 100 : 0;
            return seconds + (tenths == 0 ? "" : "." + tenths) + "s";
        } else if (seconds < 3600) {
            return pair(seconds / 60, "m", seconds % 60, "s");
        } else if (seconds < 86_400) {
            return pair(seconds / 3600, "h", seconds / 60 % 60, "m");
        }
        return pair(seconds / 86_400, "d", seconds / 3600 % 24, "h");
    }

    private static String pair(long large, String largeUnit, long small, String smallUnit) {
        return large + largeUnit + (small == 0 ? "" : small + smallUnit);
    }
}
