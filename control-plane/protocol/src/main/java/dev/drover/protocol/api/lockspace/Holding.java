package dev.drover.protocol.api.lockspace;

import dev.drover.protocol.Workload;

/**
 * A lease that a workload holds on disk.
 *
 * @param lease {@code LOCKSPACE/NAME}
 * @param version the lease's, which each ballot raises
 */
public record Holding(String lease, boolean shared, Workload workload, long version) {}
