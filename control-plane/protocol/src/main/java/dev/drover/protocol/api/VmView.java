package dev.drover.protocol.api;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A virtual machine. A stopped one keeps the {@code host} that it last ran on.
 *
 * @param operation its latest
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
        @Nullable Instant startedAt) {}
