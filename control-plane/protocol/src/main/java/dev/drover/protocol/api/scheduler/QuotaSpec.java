package dev.drover.protocol.api.scheduler;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/**
 * What one user's jobs and VMs may have at once, and that user's weight in the fair share. What is left out is as the quota
 * named {@code default} has it, or else unlimited unless it says otherwise.
 *
 * @param share 1 by default
 * @param diskBytes the full size of all their VMs' disks, stopped VMs' too. Below operator, 4 TiB by default
 * @param imageBytes their images and saved disks. Below operator, 256 GiB or a quarter of the server's disk by default
 * @param addresses those of all their VMs. Below operator, by default half of each network that is open to everyone
 * @param unfinished their jobs, arrays and VMs that have not ended or been deleted. Below operator, 100,000 by default */
public record QuotaSpec(
        @Nullable Cpus cpus,
        @Nullable Long memoryBytes,
        @Nullable Integer vms,
        @Nullable Integer share,
        @Nullable Long diskBytes,
        @Nullable Long imageBytes,
        @Nullable Integer addresses,
        @Nullable Integer unfinished,
        @Nullable Integer gpus) {
    public static final String DEFAULT = "default";
    public static final QuotaSpec NONE = new QuotaSpec(null, null, null, null);

    public QuotaSpec(@Nullable Cpus cpus, @Nullable Long memoryBytes, @Nullable Integer vms, @Nullable Integer share) {
        this(cpus, memoryBytes, vms, share, null, null, null, null, null);
    }

    public QuotaSpec checked() {
        Checks.range("diskBytes", diskBytes, 0, Long.MAX_VALUE / 4);
        Checks.range("imageBytes", imageBytes, 0, Long.MAX_VALUE / 4);
        Checks.range("addresses", addresses, 0, Integer.MAX_VALUE);
        Checks.range("unfinished", unfinished, 0, Integer.MAX_VALUE);
        Checks.cpus(cpus);
        Checks.range("gpus", gpus, 0, Integer.MAX_VALUE);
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
                share == null ? usual.share : share,
                diskBytes == null ? usual.diskBytes : diskBytes,
                imageBytes == null ? usual.imageBytes : imageBytes,
                addresses == null ? usual.addresses : addresses,
                unfinished == null ? usual.unfinished : unfinished,
                gpus == null ? usual.gpus : gpus);
    }
}
