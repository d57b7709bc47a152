package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** Where a VM is to go. With no host, the scheduler chooses. What is local to its host goes along only {@code withDisks}. */
public record VmMigrate(@Nullable String host, boolean withDisks) {
    public VmMigrate checked() {
        if (host != null) {
            Checks.label("host", host);
        }
        return this;
    }
}
