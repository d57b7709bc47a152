package dev.drover.protocol.api;

import dev.drover.protocol.Cpus;
import org.jspecify.annotations.Nullable;

/**
 * What one user's jobs and VMs may have at once, and that user's weight in the fair share. What is left out is as the quota
 * named {@code default} has it, or else unlimited.
 *
 * @param share 1 by default
 */
public record QuotaSpec(
        @Nullable Cpus cpus,
        @Nullable Long memoryBytes,
        @Nullable Integer vms,
        @Nullable Integer share) {
    public static final String DEFAULT = "default";
    public static final QuotaSpec NONE = new QuotaSpec(null, null, null, null);

    public QuotaSpec checked() {
        Checks.cpus(cpus);
        Checks.range("memoryBytes", memoryBytes, 1, Long.MAX_VALUE / 4);
        Checks.range("vms", vms, 0, Integer.MAX_VALUE);
        Checks.range("share", share, 1, 1_000_000);
        return this;
    }

    public QuotaSpec or(QuotaSpec usual) {
        return new QuotaSpec(
                cpus == null ? usual.cpus : cpus,
                memoryBytes == null ? usual.memoryBytes : memoryBytes,
                vms == null ? usual.vms : vms,
                share == null ? usual.share : share);
    }
}
