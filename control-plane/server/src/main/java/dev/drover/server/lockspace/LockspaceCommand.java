package dev.drover.server.lockspace;

import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LockspaceSpec;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a lockspace hears from operators and from agents. */
public sealed interface LockspaceCommand extends Command.For<Lockspace> {
    /** The host is to format the area, or read it. */
    record Create(LockspaceSpec spec, String host) implements LockspaceCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new LockspaceEvent.Requested(spec, Preparation.first(host, now), now);
        }

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.create(this, now);
        }
    }

    /** With no area, it takes the next that is free. */
    record AddLease(
            String name,
            @Nullable LeaseArea area,
            boolean adopt,
            String host,
            @Nullable List<String> users) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.onceReady(() -> lockspace.leases().add(lockspace, this, now));
        }
    }

    record SetLeaseUsers(String name, List<String> users) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.onceReady(() -> lockspace.leases().setUsers(name, users, now));
        }
    }

    /** The caller has seen that no work names it. */
    record DeleteLease(String name) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.onceReady(() -> lockspace.leases().delete(name, now));
        }
    }

    /** Gives a host its id: this one, or else the one that it has, or else the lowest that is free. */
    record Enrol(String host, @Nullable Integer hostId) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.onceReady(() -> lockspace.enrol(host, hostId, now));
        }
    }

    /** Forgets it, and leaves its area as it is. The caller has seen that every host has left. */
    record Delete() implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.onceReady(() -> lockspace.delete(now));
        }
    }

    record SetFencing(boolean softwareFence) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.onceReady(() -> softwareFence == lockspace.softwareFence()
                    ? Decision.NOTHING
                    : Decision.record(new LockspaceEvent.FencingSet(softwareFence, now)));
        }
    }

    record Prepared(String host, LockspaceNews.Prepared news) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.prepared(this, now);
        }
    }

    /** What a member's scan has found dead. Repeated with each scan. */
    record Scanned(String by, List<DiskHost> dead) implements LockspaceCommand {

        @Override
        public Decision decideFor(Lockspace lockspace, Instant now) {
            return lockspace.hostIds().containsKey(by) ? lockspace.scanned(dead) : Decision.NOTHING;
        }
    }
}
