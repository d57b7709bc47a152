package dev.drover.server.host;

import dev.drover.protocol.agent.LoadSample;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a host's link has heard lately. It is never journalled, so a new link knows nothing. */
public record Pulse(
        @Nullable Instant heardAt,
        @Nullable Double rttMillis,
        @Nullable LoadSample sample) {
    public static final Pulse UNKNOWN = new Pulse(null, null, null);

    private static final double SLOW_MILLIS = 250;

    boolean isSlow() {
        return rttMillis != null && rttMillis > SLOW_MILLIS;
    }

    public LoadSample.@Nullable SlotUse use(long claim) {
        return sample == null
                ? null
                : sample.slots().stream()
                        .filter(use -> use.attempt().claim() == claim)
                        .findFirst()
                        .orElse(null);
    }
}
