package dev.drover.protocol.api.lockspace;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A lockspace, with every host that has ever been asked to join it.
 *
 * @param disk each host id's state by the latest scan of any member, made at {@code observedAt}. Hosts that run sanlock are among them
 * @param staleReason given only while that scan may be out of date. No host is then said to be {@code live} or to {@code fail}
 */
public record LockspaceView(
        String name,
        String path,
        long offsetBytes,
        Geometry geometry,
        int ioTimeoutSeconds,
        int watchdogSeconds,
        boolean softwareFence,
        int leases,
        List<MemberView> members,
        List<DiskHost> disk,
        @Nullable Instant observedAt,
        @Nullable String staleReason) {}
