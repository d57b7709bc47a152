package dev.drover.protocol.api;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One place to run on a host.
 *
 * @param resources what its claim holds; for the host's lowest free slot, all that the host has left
 */
public record SlotView(
        String id,
        String host,
        String state,
        String activity,
        @Nullable Workload workload,
        Resources resources,
        @Nullable Instant observedAt) {}
