package dev.drover.protocol;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes as people write them. Every unit is a power of 1024, as in Torque and Slurm. */
public final class Sizes {
    private static final String UNITS = "KMGTP";
    private static final Pattern SIZE = Pattern.compile(
            "(\\d{1,20}(?:\\.\\d{1,20})?|\\.\\d{1,20}) ?(?:b|([kmgtp])(?:i?b?))", Pattern.CASE_INSENSITIVE);

    private Sizes() {}

    /** Reads {@code 512M}, {@code 1.5GiB} or {@code 4gb} as bytes, rounding up. A bare number is ambiguous. */
    public static long parse(String text) {
        Matcher size = SIZE.matcher(text.strip());
        if (!size.matches()) {
            String fault = text.strip().matches("[\\d.]+")
                    ? "has no unit, so it is ambiguous"
                    : text.strip().startsWith("-") ? "is negative" : "is not a size";
            throw Refusal.invalid("'" + text + "' " + fault + ".", "Write a size like 512M, 1.5GiB or 4gb.")
                    .exception();
        }
        String unit = size.group(2);
        int power = unit == null ? 0 : UNITS.indexOf(unit.toUpperCase(Locale.ROOT)) + 1;
        BigInteger bytes = new BigDecimal(size.group(1))
                .multiply(BigDecimal.valueOf(1L << (10 * power)))
                .setScale(0, RoundingMode.UP)
                .toBigInteger();
        if (bytes.bitLength() > 62) {
            throw Refusal.invalid("'" + text + "' is too large.", "Write a size under 4096P.")
                    .exception();
        }
        return bytes.longValue();
    }

    /** "64 MiB", "1.5 GiB": at most one decimal. */
    public static String format(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = Math.min(UNITS.length(), (63 - Long.numberOfLeadingZeros(bytes)) / 10);
        long tenths = Math.round(bytes * 10.0 / (1L << (10 * power)));
        return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + " " + UNITS.charAt(power - 1) + "iB";
    }
}
