package dev.drover.server.host;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a host's link has heard lately. It is never journalled, so a new link knows nothing. */
public record Pulse(@Nullable Instant heardAt, @Nullable Double rttMillis) {
    public static final Pulse UNKNOWN = new Pulse(null, null);
}
