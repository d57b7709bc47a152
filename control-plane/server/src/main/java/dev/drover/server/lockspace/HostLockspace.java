package dev.drover.server.lockspace;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.MemberView;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One host's membership of one lockspace, and the leases that are held through it. Nothing here fences anything: the host
 * does that by itself, and goes on renewing without any server.
 *
 * @param stamp that of the last thing from the host that changed it
 */
public record HostLockspace(
        String host,
        String lockspace,
        Terms terms,
        @JsonProperty("wish") Wanted wanted,
        @JsonProperty("seat") MemberStatus memberStatus,
        long stamp,
        Membership membership)
        implements State {
    public record Terms(LeaseArea area, int hostId, int ioTimeoutSeconds, int watchdogSeconds) {}

    /** What was last asked of it. The serial rises with each change of mind. */
    public record Wanted(long serial, boolean member, boolean force) {
        Wanted next(boolean toJoin, boolean byForce) {
            return new Wanted(serial + 1, toJoin, byForce);
        }
    }

    Decision join(Terms asked, Instant now) {
        return wanted.member() && memberStatus.state() != MembershipState.FAILED
                ? Decision.NOTHING
                : Decision.record(new MembershipEvent.JoinRequested(asked, now));
    }

    Decision hear(MembershipCommand.Heard heard, Instant now) {
        if (heard.standing().serial() < wanted.serial()) {
            // As when it comes back, and joins unasked, after it was declared off and made to leave.
            return wanted.member() || heard.standing().state() == MembershipState.LEFT
                    ? Decision.NOTHING
                    : Decision.send(leaveOrder());
        }
        return heard.stamp() < stamp ? Decision.NOTHING : heard(heard.standing(), heard.stamp(), now);
    }

    Decision leave(boolean force, Instant now) {
        if (!wanted.member() && (wanted.force() || !force || memberStatus.state() == MembershipState.LEFT)) {
            return Decision.NOTHING;
        }
        return force || memberStatus.holdings().isEmpty()
                ? Decision.record(new MembershipEvent.LeaveRequested(force, now))
                : new Decision(List.of(), List.of(), inUse());
    }

    public Refusal inUse() {
        return new Refusal(
                Refusal.Code.IN_USE,
                host + " cannot leave " + lockspace + ", as "
                        + (memberStatus.holdings().isEmpty() ? "a lease was just then in use" : memberStatus.holders())
                        + ".",
                "End that work first, or force it, which kills it.");
    }

    private Decision heard(LockspaceNews.Standing said, long at, Instant now) {
        MemberStatus next = MemberStatus.of(said);
        boolean joined = said.state() == MembershipState.JOINED;
        if (said.serial() == wanted.serial() && joined && !wanted.member()) {
            return Decision.record(new MembershipEvent.LeaveRefused(wanted.next(true, false), next, at, now));
        }
        // Only after a restore from a backup is the host ahead, and it then knows best what was asked of it.
        Wanted asked = said.serial() == wanted.serial()
                ? wanted
                : new Wanted(
                        said.serial(),
                        said.state() != MembershipState.LEFT && said.state() != MembershipState.LEAVING,
                        false);
        if (next.equals(memberStatus) && asked.equals(wanted)) {
            return Decision.NOTHING;
        }
        return Decision.record(
                next.state() == memberStatus.state()
                        ? new MembershipEvent.Changed(asked, next, at, now)
                        : switch (next.state()) {
                            case JOINED -> new MembershipEvent.Joined(asked, next, at, now);
                            case LEFT -> new MembershipEvent.Left(asked, next, at, now);
                            case FAILED -> new MembershipEvent.Failed(asked, next, at, now);
                            case JOINING, LEAVING -> new MembershipEvent.Changed(asked, next, at, now);
                        });
    }

    /** Without a watchdog a hung kernel could still write, so only the operator can say that the software fence is enough. */
    Decision seenDead(MembershipCommand.SeenDead dead, Instant now) {
        boolean forfeit = memberStatus.watchdog() || dead.softwareFence();
        boolean matters = memberStatus.state() == MembershipState.JOINED
                || !memberStatus.holdings().isEmpty()
                || memberStatus.verdict() == MemberStatus.Verdict.DEAD;
        return dead.generation() == memberStatus.generation()
                        && matters
                        && !memberStatus.dead(forfeit).equals(memberStatus)
                ? Decision.record(new MembershipEvent.FoundDead(forfeit, now))
                : Decision.NOTHING;
    }

    @Override
    public List<PendingMessage> pending() {
        PendingMessage standing = PendingMessage.untilReceived(
                new Mail(Address.host(host), new LedgerCommand.MemberOf(lockspace, membership)));
        if (!wanted.member()) {
            return memberStatus.state() == MembershipState.LEFT
                    ? List.of(standing)
                    : List.of(PendingMessage.untilDone(leaveOrder()), standing);
        }
        Mail join = LinkCommand.order(
                host,
                new LockspaceOrder.Join(
                        lockspace,
                        wanted.serial(),
                        terms.area(),
                        terms.hostId(),
                        terms.ioTimeoutSeconds(),
                        terms.watchdogSeconds()));
        return List.of(
                memberStatus.state() == MembershipState.JOINED
                        ? PendingMessage.whenWoken(join)
                        : PendingMessage.untilDone(join),
                standing);
    }

    private Mail leaveOrder() {
        return LinkCommand.order(host, new LockspaceOrder.Leave(lockspace, wanted.serial(), wanted.force()));
    }

    @Override
    public HostLockspace evolve(Event event) {
        return ((MembershipEvent.Change) event).evolve(this);
    }

    HostLockspace with(Wanted asked, MemberStatus next, long heard) {
        return new HostLockspace(
                host, lockspace, terms, asked, next, heard, membership.then(next.standing(asked.member())));
    }

    public Address address() {
        return Address.membership(host, lockspace);
    }

    @Override
    public Summary summary() {
        return new Summary(
                "membership", address().id(), lockspace, memberStatus.state().toString(), host, memberStatus.reason());
    }

    public MemberView view(@Nullable ReceivedScan latest, @Nullable String hostStale, Instant now) {
        ReceivedScan seen = memberStatus.state() == MembershipState.LEFT ? null : latest;
        return new MemberView(
                lockspace,
                host,
                terms.hostId(),
                memberStatus.state(),
                memberStatus.generation(),
                memberStatus.reason(),
                memberStatus.watchdog(),
                memberStatus.holdings(),
                seen == null ? null : seen.scan().ioMillis(),
                seen == null ? null : seen.renewalAgeMillis(now),
                seen == null ? null : seen.at(),
                memberStatus.state() == MembershipState.LEFT && !wanted.member() ? null : hostStale);
    }
}
