package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.JobSupport;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import java.util.List;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * What a host is, whatever runs on it.
 *
 * @param accelerator absent if it runs no VMs
 */
public record HostAttributes(
        Resources capacity,
        @Nullable String accelerator,
        VmSupport vms,
        NavigableMap<String, String> labels,
        List<String> lockspaces,
        @Nullable JobSupport jobs) {
    boolean runsContainers() {
        return jobs != null && jobs.containers();
    }
    /** What the work draws from this host's ledger. */
    public Resources charge(PlacementRequest shape) {
        return shape.kind() == Workload.Kind.VM
                ? shared(shape.needs(), vms.cpuOvercommit())
                        .plus(new Resources(new Cpus(0), requireNonNullElse(vms.overheadBytes(), 0L), 0))
                : shape.isExclusive() && !shape.isShare()
                        ? shape.on(capacity, 1).needs()
                        : shape.needs();
    }

    public static Resources shared(Resources needs, double cpuOvercommit) {
        return new Resources(
                new Cpus(Math.max(1, (long) (needs.cpus().millis() / cpuOvercommit))),
                needs.memoryBytes(),
                needs.counts());
    }
}
