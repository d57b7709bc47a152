package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import java.util.Base64;

/** Bytes to type on a VM's serial port. */
public record ConsoleInput(String base64) {
    public static final int MOST_BYTES = 4096;

    public ConsoleInput checked() {
        Checks.base64("base64", base64);
        Checks.range("The number of bytes", Base64.getDecoder().decode(base64).length, 1, MOST_BYTES);
        return this;
    }
}
