package dev.drover.protocol.api.vm;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A virtual machine. A stopped one keeps the {@code host} that it last ran on.
 *
 * @param operation its latest
 * @param staleReason given only while its state may be out of date
 */
public record VmView(
        String id,
        VmSpec spec,
        String owner,
        VmState state,
        @Nullable String reason,
        int attempt,
        @Nullable String host,
        @Nullable String slot,
        List<NicView> nics,
        List<SnapshotView> snapshots,
        @Nullable OperationView operation,
        Instant createdAt,
        @Nullable Instant startedAt,
        @Nullable String staleReason) {

    public VmView withStaleReason(@Nullable String why) {
        return new VmView(
                id, spec, owner, state, reason, attempt, host, slot, nics, snapshots, operation, createdAt, startedAt,
                why);
    }
}
