package dev.drover.protocol.api.lockspace;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One host in one lockspace.
 *
 * @param watchdog a watchdog device stands behind its fence
 * @param ioMillis what its last renewal took, as of {@code observedAt}; like {@code renewalAgeMillis}, it is absent until the host has said
 * @param renewalAgeMillis from the last renewal that the host has told of until now
 * @param staleReason given only while its state and its holdings may be out of date
 */
public record MemberView(
        String lockspace,
        String host,
        int hostId,
        MembershipState state,
        long generation,
        @Nullable String reason,
        boolean watchdog,
        List<Holding> holdings,
        @Nullable Double ioMillis,
        @Nullable Long renewalAgeMillis,
        @Nullable Instant observedAt,
        @Nullable String staleReason) {}
