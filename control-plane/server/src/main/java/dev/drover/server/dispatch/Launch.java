package dev.drover.server.dispatch;

import org.jspecify.annotations.Nullable;

/**
 * What an attempt that has ended says of its host.
 *
 * @param fault absent if the host did its part. Anyone may read it
 */
public record Launch(@Nullable String fault) {
    public static final Launch SOUND = new Launch(null);
}
