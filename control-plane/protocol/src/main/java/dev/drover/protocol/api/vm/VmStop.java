package dev.drover.protocol.api.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** The body of a VM's stop or reboot: how long the guest has to power itself off. Zero pulls the plug. */
public record VmStop(@Nullable Long graceSeconds) {
    private static final long DEFAULT_GRACE_SECONDS = 30;

    public long checkedGraceSeconds() {
        Checks.range("graceSeconds", graceSeconds, 0, 3600);
        return requireNonNullElse(graceSeconds, DEFAULT_GRACE_SECONDS);
    }
}
