package dev.drover.protocol.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A virtual machine. A stopped one keeps its {@code host}, which holds its disks. */
public record VmView(
        String id,
        VmSpec spec,
        String owner,
        VmState state,
        @Nullable String reason,
        int attempt,
        @Nullable String host,
        @Nullable String slot,
        Instant createdAt,
        @Nullable Instant startedAt) {}
