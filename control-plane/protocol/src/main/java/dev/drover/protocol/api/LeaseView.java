package dev.drover.protocol.api;

import dev.drover.protocol.Workload;
import java.util.List;

/**
 * A lease, and the workloads that hold it. A holder on a host that runs sanlock is not among them.
 *
 * @param name {@code LOCKSPACE/NAME}
 */
public record LeaseView(String name, String lockspace, String path, long offsetBytes, List<Holder> holders) {
    public record Holder(Workload workload, String host, boolean shared, long version) {}
}
