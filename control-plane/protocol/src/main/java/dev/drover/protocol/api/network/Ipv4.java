package dev.drover.protocol.api.network;

import dev.drover.protocol.api.Checks;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** IPv4 addresses as text and as numbers. */
public final class Ipv4 {
    private static final String BYTE = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
    private static final Pattern DOTTED = Pattern.compile(String.join("\\.", BYTE, BYTE, BYTE, BYTE));

    private Ipv4() {}

    public static long parse(String field, @Nullable String text) {
        Matcher bytes = DOTTED.matcher(String.valueOf(text));
        Checks.require(
                bytes.matches(),
                field + (text == null ? " is missing." : " '" + Checks.shortened(text) + "' is not an IPv4 address."),
                "Write one like 192.168.1.10.");
        return IntStream.rangeClosed(1, 4)
                .mapToLong(i -> Long.parseLong(bytes.group(i)))
                .reduce(0, (high, low) -> high << 8 | low);
    }

    public static String format(long address) {
        return (address >> 24) + "." + (address >> 16 & 255) + "." + (address >> 8 & 255) + "." + (address & 255);
    }

    public static long mask(int prefixLength) {
        return 0xffff_ffffL << (32 - prefixLength) & 0xffff_ffffL;
    }

    /** The address is part of the MAC, as OpenNebula's older guests expect. */
    public static String mac(long address) {
        return "02:00:"
                + HexFormat.ofDelimiter(":")
                        .formatHex(ByteBuffer.allocate(4).putInt((int) address).array());
    }
}
