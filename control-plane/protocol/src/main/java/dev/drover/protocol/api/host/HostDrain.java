package dev.drover.protocol.api.host;

import dev.drover.protocol.api.Checks;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The body of a host's drain. Work that is still there at the deadline is evicted; with none, it is left to finish. */
public record HostDrain(@Nullable Long deadlineSeconds) {

    public HostDrain checked() {
        Checks.range("deadlineSeconds", deadlineSeconds, 0, Duration.ofDays(365).toSeconds());
        return this;
    }
}
