package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** Where a VM is to go. With no host, the scheduler chooses. */
public record VmMigrate(@Nullable String host) {
    public VmMigrate checked() {
        if (host != null) {
            Checks.label("host", host);
        }
        return this;
    }
}
