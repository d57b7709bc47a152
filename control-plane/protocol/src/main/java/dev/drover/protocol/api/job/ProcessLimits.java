package dev.drover.protocol.api.job;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/**
 * The soft limits that a job's processes start with, as {@code ulimit} sets them. -1 is unlimited. A host lowers each to its
 * agent's hard limit, and gives its agent's own for one that is absent.
 */
public record ProcessLimits(
        @Nullable Long stackBytes,
        @Nullable Long lockedMemoryBytes,
        @Nullable Long openFiles,
        @Nullable Long coreBytes) {
    void check() {
        Checks.range("limits.stackBytes", stackBytes, -1, Long.MAX_VALUE);
        Checks.range("limits.lockedMemoryBytes", lockedMemoryBytes, -1, Long.MAX_VALUE);
        Checks.range("limits.openFiles", openFiles, -1, Long.MAX_VALUE);
        Checks.range("limits.coreBytes", coreBytes, -1, Long.MAX_VALUE);
    }
}
