package dev.drover.protocol.api.host;

import dev.drover.protocol.CountedProcess;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One place to run on a host. Loads are in CPUs.
 *
 * @param reason the expression and the values behind its last transition
 * @param resources what its claim holds; for the host's lowest free slot, all that the host has left
 * @param processes given only for one slot, not in a list; as are {@code samples}, which are oldest first
 * @param staleReason given only while its state and its load may be out of date
 */
public record SlotView(
        String id,
        String host,
        String state,
        String activity,
        @Nullable String reason,
        @Nullable Instant since,
        @Nullable Workload workload,
        Resources resources,
        double load,
        double loadOneMinute,
        @Nullable Double cpuSeconds,
        @Nullable Long memoryBytes,
        @Nullable Long maxMemoryBytes,
        @Nullable Integer processCount,
        @Nullable CountedProcess unkillable,
        @Nullable List<CountedProcess> processes,
        @Nullable List<Sample> samples,
        @Nullable Instant observedAt,
        @Nullable String staleReason) {

    public record Sample(Instant at, double load, long memoryBytes) {}
}
