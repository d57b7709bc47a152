package dev.drover.protocol.api;

import dev.drover.protocol.Resources;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A host, with its {@link dev.drover.protocol.HostFacts} and its ledger's totals. */
public record HostView(
        String name,
        HostState state,
        boolean draining,
        @Nullable String reason,
        Resources capacity,
        Resources allocated,
        boolean runsVms,
        @Nullable String accelerator,
        @Nullable String whyNoVms,
        String tracking,
        List<String> notEnforced,
        String agentVersion,
        @Nullable Double linkRttMillis,
        Instant observedAt) {}
