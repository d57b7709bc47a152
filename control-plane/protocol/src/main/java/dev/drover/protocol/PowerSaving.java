package dev.drover.protocol;

import static java.util.Objects.requireNonNullElse;

import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a host is put to sleep and woken.
 *
 * @param sleepAfterSeconds with no work for this long it goes to sleep; absent for a host that never does
 * @param wakeOnLan absent for a host that the servers' own command wakes
 */
public record PowerSaving(
        @Nullable Long sleepAfterSeconds, @Nullable WakeOnLan wakeOnLan) {
    public static final PowerSaving NONE = new PowerSaving(null, null);

    /** The card to wake, and where to send its packet. */
    public record WakeOnLan(String mac, String address, int port) {
        private static final String BYTE = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";
        private static final Pattern FORM = Pattern.compile(
                "((?:\\p{XDigit}{2}[:-]){5}\\p{XDigit}{2})(?:@(" + BYTE + "(?:\\." + BYTE + "){3})(?::(\\d{1,5}))?)?");

        /** Reads {@code MAC[@ADDRESS[:PORT]]}. */
        public static WakeOnLan parse(String text) {
            Matcher parts = FORM.matcher(text.strip());
            int port = parts.matches() ? Integer.parseInt(requireNonNullElse(parts.group(3), "9")) : 0;
            if (port < 1 || port > 65_535) {
                throw Refusal.invalid(
                                "'" + text + "' is not a card to wake.",
                                "Write its MAC address, and perhaps its network's broadcast address and a port, as in 52:54:00:12:34:56@10.1.255.255:9.")
                        .exception();
            }
            return new WakeOnLan(
                    parts.group(1).replace('-', ':').toLowerCase(Locale.ROOT),
                    requireNonNullElse(parts.group(2), "255.255.255.255"),
                    port);
        }

        /** Six bytes of ones, and then the MAC address sixteen times. */
        public byte[] packet() {
            return HexFormat.of().parseHex("ff".repeat(6) + mac.replace(":", "").repeat(16));
        }
    }
}
