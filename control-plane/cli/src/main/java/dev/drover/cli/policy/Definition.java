package dev.drover.cli.policy;

import dev.drover.cli.terminal.Failure;
import java.util.Locale;

/**
 * One {@code NAME = value}, with its macros still unexpanded.
 *
 * @param place where it was written, such as {@code site.conf, line 3}
 */
public record Definition(String name, String value, String place) {
    /** Names are the same in any case. */
    static String key(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    Failure refusal(String message) {
        return Failure.failed(place + ": " + message);
    }
}
