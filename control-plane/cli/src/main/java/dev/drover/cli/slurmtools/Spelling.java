package dev.drover.cli.slurmtools;

import dev.drover.protocol.Resources;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How Slurm writes times, lengths of time and sizes. */
final class Spelling {
    static final String NULL = "(null)";

    private static final String UNITS = "KMGTP";

    private Spelling() {}

    static String time(@Nullable Instant time, String otherwise) {
        return time == null
                ? otherwise
                : DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
                        LocalDateTime.ofInstant(time.truncatedTo(ChronoUnit.SECONDS), ZoneId.systemDefault()));
    }

    /** As squeue does: {@code 5:00}, {@code 1:30:00} or {@code 1-02:00:00}. */
    static String shortLength(long seconds) {
        if (seconds >= 86_400) {
            return length(seconds);
        }
        return (seconds >= 3600 ? seconds / 3600 + ":" + twoDigits(seconds / 60 % 60) : Long.toString(seconds / 60))
                + ":" + twoDigits(seconds % 60);
    }

    /** As sacct and scontrol do: {@code 00:05:00} or {@code 1-02:00:00}. */
    static String length(long seconds) {
        return (seconds >= 86_400 ? seconds / 86_400 + "-" : "") + twoDigits(seconds / 3600 % 24) + ":"
                + twoDigits(seconds / 60 % 60) + ":" + twoDigits(seconds % 60);
    }

    /** Under an hour, it has thousandths. */
    static String cpuTime(double seconds) {
        long millis = Math.round(seconds * 1000);
        return millis == 0 || millis >= 3_600_000
                ? length(millis / 1000)
                : length(millis / 1000).substring("00:".length()) + "."
                        + Long.toString(1000 + millis % 1000).substring(1);
    }

    private static String twoDigits(long number) {
        return (number < 10 ? "0" : "") + number;
    }

    /** In the unit that is named, or else in the largest that it is a whole number of. */
    static String size(long bytes, @Nullable String unit) {
        long kib = (bytes + 1023) >> 10;
        if (kib == 0) {
            return "0";
        }
        int power =
                unit == null ? Math.min(UNITS.length() - 1, Long.numberOfTrailingZeros(kib) / 10) : UNITS.indexOf(unit);
        long each = 1L << (10 * power);
        return (kib % each == 0 ? Long.toString(kib / each) : String.format(Locale.ROOT, "%.2f", (double) kib / each))
                + UNITS.charAt(power);
    }

    /** Such as {@code gpu:a100:2,gpu:t4:1}, each after the prefix. */
    static String gpus(String prefix, Resources resources) {
        Map<String, Long> typed = resources.typedGpus();
        long rest = resources.gpus()
                - typed.values().stream().mapToLong(Long::longValue).sum();
        return Stream.concat(
                        typed.entrySet().stream().map(type -> type.getKey() + ":" + type.getValue()),
                        rest > 0 || typed.isEmpty() ? Stream.of("gpu:" + rest) : Stream.empty())
                .map(text -> prefix + text)
                .collect(Collectors.joining(","));
    }

    static String orNull(@Nullable String text) {
        return text == null || text.isEmpty() ? NULL : text;
    }
}
