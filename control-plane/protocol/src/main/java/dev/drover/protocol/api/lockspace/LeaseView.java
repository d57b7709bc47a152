package dev.drover.protocol.api.lockspace;

import dev.drover.protocol.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A lease, and the workloads that hold it. A holder on a host that runs sanlock is not among them.
 *
 * @param name {@code LOCKSPACE/NAME}
 */
public record LeaseView(
        String name, String lockspace, String path, long offsetBytes, List<String> users, List<Holder> holders) {
    /** The stale reason is given only while its host's word on this may be out of date. */
    public record Holder(
            Workload workload,
            String host,
            boolean shared,
            long version,
            @Nullable String staleReason) {}
}
