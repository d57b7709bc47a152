package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import java.util.Base64;

/** Bytes to type on a VM's serial port. */
public record ConsoleInput(String base64) {
    public static final int MOST_BYTES = 4096;

    public ConsoleInput checked() {
        Checks.require(
                base64 != null && base64.length() % 4 == 0 && base64.matches("[A-Za-z0-9+/]*={0,2}"),
                "base64 is missing, or is not base64.",
                "Encode the bytes, with padding.");
        Checks.range("The number of bytes", Base64.getDecoder().decode(base64).length, 1, MOST_BYTES);
        return this;
    }
}
