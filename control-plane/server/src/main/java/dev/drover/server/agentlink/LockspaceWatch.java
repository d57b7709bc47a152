package dev.drover.server.agentlink;

import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.lockspace.LockspaceCommand;
import dev.drover.server.lockspace.MembershipCommand;
import dev.drover.server.lockspace.ReceivedScan;
import dev.drover.server.runtime.Clocks;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one host's link has heard of its lockspaces, and whom it tells. */
final class LockspaceWatch {
    /** An attempt that is still waiting says so every few seconds. */
    private static final long WAIT_MILLIS = 15_000;

    private static final long LAST_OF_ITS_LINK = 0xffff_ffffL;

    private final String host;
    private final Map<String, ReceivedScan> scans = new HashMap<>();
    private final Map<Long, Wait> waits = new HashMap<>();
    private long heard;

    private record Wait(String why, long untilMillis) {}

    LockspaceWatch(String host) {
        this.host = host;
    }

    Optional<Mail> hear(LockspaceNews news, long epoch) {
        if (news instanceof LockspaceNews.Standing standing) {
            return Optional.of(stamped(standing, epoch, ++heard));
        } else if (news instanceof LockspaceNews.Prepared prepared) {
            return Optional.of(
                    new Mail(Address.lockspace(prepared.lockspace()), new LockspaceCommand.Prepared(host, prepared)));
        } else if (news instanceof LockspaceNews.Waiting waiting) {
            waits.values().removeIf(wait -> wait.untilMillis() < Clocks.SYSTEM.steadyMillis());
            waits.put(waiting.attempt().claim(), new Wait(waiting.why(), Clocks.SYSTEM.steadyMillis() + WAIT_MILLIS));
            return Optional.empty();
        }
        LockspaceNews.Scan scan = (LockspaceNews.Scan) news;
        scans.put(scan.lockspace(), new ReceivedScan(scan, Instant.now()));
        List<DiskHost> dead = scan.hosts().stream()
                .filter(other -> other.state().equals("dead"))
                .toList();
        return dead.isEmpty()
                ? Optional.empty()
                : Optional.of(new Mail(Address.lockspace(scan.lockspace()), new LockspaceCommand.Scanned(host, dead)));
    }

    /** Nobody is left on a host that was declared off, so it holds nothing, and a leave must not wait for it. */
    Optional<Mail> answerForHostThatIsOff(LockspaceOrder order, long epoch) {
        LockspaceNews.Standing standing = order instanceof LockspaceOrder.Join join
                ? new LockspaceNews.Standing(
                        order.lockspace(),
                        join.serial(),
                        MembershipState.FAILED,
                        0,
                        "its host was declared off",
                        false,
                        List.of())
                : order instanceof LockspaceOrder.Leave leave
                        ? new LockspaceNews.Standing(
                                order.lockspace(), leave.serial(), MembershipState.LEFT, 0, null, false, List.of())
                        : null;
        return Optional.ofNullable(standing).map(said -> stamped(said, epoch, LAST_OF_ITS_LINK));
    }

    private Mail stamped(LockspaceNews.Standing standing, long epoch, long number) {
        return new Mail(
                Address.membership(host, standing.lockspace()),
                new MembershipCommand.Heard((epoch << 32) + number, standing));
    }

    Map<String, ReceivedScan> scans() {
        return Map.copyOf(scans);
    }

    @Nullable
    String whyWaiting(long claim) {
        Wait wait = waits.get(claim);
        return wait == null || wait.untilMillis() < Clocks.SYSTEM.steadyMillis() ? null : wait.why();
    }
}
