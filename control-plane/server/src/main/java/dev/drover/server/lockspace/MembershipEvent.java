package dev.drover.server.lockspace;

import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.entity.Event;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

public sealed interface MembershipEvent extends Event {
    record Enrolled(String host, String lockspace, HostLockspace.Terms terms, Instant at)
            implements MembershipEvent, Event.First {
        @Override
        public HostLockspace opened() {
            return new HostLockspace(
                    host,
                    lockspace,
                    terms,
                    new HostLockspace.Wish(0, false, false),
                    MemberStatus.EMPTY,
                    0,
                    Membership.NONE);
        }
    }

    sealed interface Change extends MembershipEvent {
        HostLockspace evolve(HostLockspace member);
    }

    /** The terms differ from the last if the lockspace has since been deleted and made again. */
    record JoinRequested(HostLockspace.Terms terms, Instant at) implements Change {
        @Override
        public HostLockspace evolve(HostLockspace member) {
            return new HostLockspace(
                    member.host(),
                    member.lockspace(),
                    terms,
                    member.wish().next(true, false),
                    member.seat().in(MembershipState.JOINING, null),
                    member.stamp(),
                    member.membership().then(Membership.Standing.BETWEEN));
        }
    }

    record LeaveRequested(boolean force, Instant at) implements Change {
        @Override
        public HostLockspace evolve(HostLockspace member) {
            return member.with(
                    member.wish().next(false, force), member.seat().in(MembershipState.LEAVING, null), member.stamp());
        }
    }

    /** The host has spoken. */
    sealed interface Told extends Change {
        HostLockspace.Wish wish();

        MemberStatus seat();

        long stamp();

        @Override
        default HostLockspace evolve(HostLockspace member) {
            return member.with(wish(), seat(), stamp());
        }
    }

    record Joined(HostLockspace.Wish wish, MemberStatus seat, long stamp, Instant at) implements Told {}

    record Left(HostLockspace.Wish wish, MemberStatus seat, long stamp, Instant at) implements Told {}

    record Failed(HostLockspace.Wish wish, MemberStatus seat, long stamp, Instant at) implements Told {}

    record LeaveRefused(HostLockspace.Wish wish, MemberStatus seat, long stamp, Instant at) implements Told {}

    /** As by a lease that is taken or released. */
    record Changed(HostLockspace.Wish wish, MemberStatus seat, long stamp, Instant at) implements Told {
        @Override
        public @Nullable String why() {
            return seat.holdings().isEmpty() ? seat.reason() : seat.holders();
        }
    }

    /** Its holders are known to have been stopped, if it is forfeit. */
    record FoundDead(boolean forfeit, Instant at) implements Change {
        @Override
        public HostLockspace evolve(HostLockspace member) {
            return member.with(member.wish(), member.seat().dead(forfeit), member.stamp());
        }
    }
}
