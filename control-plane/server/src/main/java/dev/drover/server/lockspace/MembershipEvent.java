package dev.drover.server.lockspace;

import com.fasterxml.jackson.annotation.JsonProperty;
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
                    new HostLockspace.Wanted(0, false, false),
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
                    member.wanted().next(true, false),
                    member.memberStatus().in(MembershipState.JOINING, null),
                    member.stamp(),
                    member.membership().then(Membership.Standing.BETWEEN));
        }
    }

    record LeaveRequested(boolean force, Instant at) implements Change {
        @Override
        public HostLockspace evolve(HostLockspace member) {
            return member.with(
                    member.wanted().next(false, force),
                    member.memberStatus().in(MembershipState.LEAVING, null),
                    member.stamp());
        }
    }

    /** The host has spoken. */
    sealed interface Told extends Change {
        HostLockspace.Wanted wanted();

        MemberStatus memberStatus();

        long stamp();

        @Override
        default HostLockspace evolve(HostLockspace member) {
            return member.with(wanted(), memberStatus(), stamp());
        }
    }

    record Joined(
            @JsonProperty("wish") HostLockspace.Wanted wanted,
            @JsonProperty("seat") MemberStatus memberStatus,
            long stamp,
            Instant at)
            implements Told {}

    record Left(
            @JsonProperty("wish") HostLockspace.Wanted wanted,
            @JsonProperty("seat") MemberStatus memberStatus,
            long stamp,
            Instant at)
            implements Told {}

    record Failed(
            @JsonProperty("wish") HostLockspace.Wanted wanted,
            @JsonProperty("seat") MemberStatus memberStatus,
            long stamp,
            Instant at)
            implements Told {}

    record LeaveRefused(
            @JsonProperty("wish") HostLockspace.Wanted wanted,
            @JsonProperty("seat") MemberStatus memberStatus,
            long stamp,
            Instant at)
            implements Told {}

    /** As by a lease that is taken or released. */
    record Changed(
            @JsonProperty("wish") HostLockspace.Wanted wanted,
            @JsonProperty("seat") MemberStatus memberStatus,
            long stamp,
            Instant at)
            implements Told {
        @Override
        public @Nullable String why() {
            return memberStatus.holdings().isEmpty() ? memberStatus.reason() : memberStatus.holders();
        }
    }

    /** Its holders are known to have been stopped, if it is forfeit. */
    record FoundDead(boolean forfeit, Instant at) implements Change {
        @Override
        public HostLockspace evolve(HostLockspace member) {
            return member.with(member.wanted(), member.memberStatus().dead(forfeit), member.stamp());
        }
    }
}
