package dev.drover.server.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.ToServer;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a host's link has heard lately. It is never journalled, so a new link knows nothing. */
public record HostTelemetry(
        @Nullable Instant heardAt,
        @Nullable Double rttMillis,
        @Nullable Long clockSkewMillis,
        @Nullable LoadSample sample) {
    public static final HostTelemetry UNKNOWN = new HostTelemetry(null, null, null, null);

    private static final double SLOW_MILLIS = 250;

    public static HostTelemetry first(Instant now) {
        return new HostTelemetry(now, null, null, null);
    }

    public HostTelemetry with(ToServer.Heartbeat beat, Instant now) {
        long underWay = Math.round(requireNonNullElse(beat.rttMillis(), 0.0) / 2);
        return new HostTelemetry(
                now, beat.rttMillis(), Duration.between(now, beat.clock()).toMillis() + underWay, sample);
    }

    public HostTelemetry with(LoadSample latest, Instant now) {
        return new HostTelemetry(now, rttMillis, clockSkewMillis, latest);
    }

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
