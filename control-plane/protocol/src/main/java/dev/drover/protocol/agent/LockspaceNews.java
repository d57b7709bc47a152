package dev.drover.protocol.agent;

import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.Holding;
import dev.drover.protocol.api.lockspace.MembershipState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an agent says of its lockspaces and leases. */
public sealed interface LockspaceNews extends ToServer {
    /**
     * Either the failure, with its cause and remedy, or the rest.
     *
     * @param ioTimeoutSeconds what a lockspace's first slot has
     * @param takenHostIds those of a lockspace that are not free
     */
    record Prepared(
            String lockspace,
            long request,
            @Nullable String failure,
            @Nullable Geometry geometry,
            int ioTimeoutSeconds,
            List<Integer> takenHostIds)
            implements LockspaceNews {}

    /**
     * All that there is to say of this host in one lockspace. It is sent on each change, on each new link, and for each order.
     *
     * @param serial of the latest order that it has acted on. Still joined after a leave's serial means that it refused
     * @param generation 0 until it has joined
     * @param reason why it has failed
     * @param watchdog a watchdog device is armed for it
     */
    record Standing(
            String lockspace,
            long serial,
            MembershipState state,
            long generation,
            @Nullable String reason,
            boolean watchdog,
            List<Holding> holdings)
            implements LockspaceNews {}

    /**
     * Sent after each renewal that succeeds, and every 2T while they fail. Never journalled. A host is dead only by a read that
     * succeeded, and began after that host's deadline.
     *
     * @param ioMillis what the last renewal's read and write took, or have taken so far
     * @param renewalAgeMillis since the last good renewal
     */
    record Scan(String lockspace, double ioMillis, long renewalAgeMillis, List<DiskHost> hosts)
            implements LockspaceNews {}

    /** Sent every few seconds for an attempt that cannot start yet, naming the lease and who has it. Never journalled. */
    record Waiting(Attempt attempt, String why) implements LockspaceNews {}
}
