package dev.drover.server.lockspace;

import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;

/** What a host's membership of a lockspace hears from operators, from the host, and of it from the other members. */
public sealed interface MembershipCommand extends Command.For<HostLockspace> {
    record Join(String host, String lockspace, HostLockspace.Terms terms)
            implements MembershipCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new MembershipEvent.Enrolled(host, lockspace, terms, now);
        }

        @Override
        public Decision decideFor(HostLockspace member, Instant now) {
            return member.join(terms, now);
        }
    }

    record Leave(boolean force) implements MembershipCommand {

        @Override
        public Decision decideFor(HostLockspace member, Instant now) {
            return member.leave(force, now);
        }
    }

    /** The stamp rises with each thing that the host says, across its links. */
    record Heard(long stamp, LockspaceNews.Standing standing) implements MembershipCommand {

        @Override
        public Decision decideFor(HostLockspace member, Instant now) {
            return member.hear(this, now);
        }
    }

    record SeenDead(long generation, boolean softwareFence) implements MembershipCommand {

        @Override
        public Decision decideFor(HostLockspace member, Instant now) {
            return member.seenDead(this, now);
        }
    }
}
