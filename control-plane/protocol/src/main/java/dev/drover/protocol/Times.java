package dev.drover.protocol;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** RFC 3339 in UTC to the millisecond. Every event has a time, so Drover's own form does not go through the general formatter. */
final class Times {
    private static final DateTimeFormatter GENERAL =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT);
    private static final String FORM = "0000-00-00T00:00:00.000Z";

    private Times() {}

    static String format(Instant time) {
        LocalDateTime utc = LocalDateTime.ofEpochSecond(time.getEpochSecond(), time.getNano(), ZoneOffset.UTC);
        if (utc.getYear() < 0 || utc.getYear() > 9999) {
            return GENERAL.format(utc);
        }
        char[] text = FORM.toCharArray();
        put(text, 4, utc.getYear());
        put(text, 7, utc.getMonthValue());
        put(text, 10, utc.getDayOfMonth());
        put(text, 13, utc.getHour());
        put(text, 16, utc.getMinute());
        put(text, 19, utc.getSecond());
        put(text, 23, utc.getNano() / 1_000_000);
        return new String(text);
    }

    private static void put(char[] text, int end, int number) {
        for (int at = end - 1, left = number; left > 0; left /= 10) {
            text[at--] = (char) ('0' + left % 10);
        }
    }

    /** Takes any offset and any precision. */
    static Instant parse(String text) {
        boolean own = text.length() == FORM.length();
        for (int at = 0; own && at < FORM.length(); at++) {
            char c = text.charAt(at);
            own = FORM.charAt(at) == '0' ? c >= '0' && c <= '9' : c == FORM.charAt(at);
        }
        return own
                ? LocalDateTime.of(
                                field(text, 0, 4),
                                field(text, 5, 7),
                                field(text, 8, 10),
                                field(text, 11, 13),
                                field(text, 14, 16),
                                field(text, 17, 19),
                                field(text, 20, 23) * 1_000_000)
                        .toInstant(ZoneOffset.UTC)
                : OffsetDateTime.parse(text).toInstant();
    }

    private static int field(String text, int from, int to) {
        return Integer.parseInt(text, from, to, 10);
    }
}
