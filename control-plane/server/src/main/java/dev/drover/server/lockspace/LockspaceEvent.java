package dev.drover.server.lockspace;

import dev.drover.protocol.api.lockspace.LockspaceSpec;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

public sealed interface LockspaceEvent extends Event {
    record Requested(LockspaceSpec spec, Preparation preparation, Instant at) implements LockspaceEvent, Event.First {
        @Override
        public Lockspace opened() {
            return new Lockspace(
                    spec, preparation, preparation.request(), null, spec.softwareFence(), new TreeMap<>(), Leases.NONE);
        }
    }

    sealed interface Change extends LockspaceEvent {
        Lockspace evolve(Lockspace lockspace);
    }

    /** After a failure or a delete, which left nothing to keep. */
    record RequestedAgain(LockspaceSpec spec, Preparation preparation, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return new Requested(spec, preparation, at).opened();
        }
    }

    record Created(Lockspace.Format format, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.prepared(format, null);
        }
    }

    record Failed(String why, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.prepared(null, why);
        }
    }

    record Deleted(Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.prepared(null, "it was deleted");
        }
    }

    record FencingSet(boolean softwareFence, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace was) {
            return LockspaceBuilder.builder(was).softwareFence(softwareFence).build();
        }

        @Override
        public String why() {
            return softwareFence ? "the software fence is accepted" : "takeover needs a watchdog";
        }
    }

    record Enrolled(String host, int hostId, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace was) {
            NavigableMap<String, Integer> ids = new TreeMap<>(was.hostIds());
            ids.put(host, hostId);
            return LockspaceBuilder.builder(was).hostIds(ids).build();
        }

        @Override
        public String why() {
            return host + " has the id " + hostId;
        }
    }

    record LeaseRequested(String name, Leases.Lease lease, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.with(
                    lease.preparation().request(), lockspace.leases().with(name, lease, at));
        }

        @Override
        public String why() {
            return name + " at " + lease.area();
        }
    }

    record LeaseCreated(String name, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.with(lockspace.lastRequest(), lockspace.leases().ended(name, null, at));
        }

        @Override
        public String why() {
            return name;
        }
    }

    record LeaseUsersSet(String name, List<String> users, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.with(lockspace.lastRequest(), lockspace.leases().withUsers(name, users, at));
        }

        @Override
        public String why() {
            return name;
        }
    }

    record LeaseDeleted(String name, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.with(lockspace.lastRequest(), lockspace.leases().without(name));
        }

        @Override
        public String why() {
            return name;
        }
    }

    record LeaseFailed(String name, String failure, Instant at) implements Change {
        @Override
        public Lockspace evolve(Lockspace lockspace) {
            return lockspace.with(lockspace.lastRequest(), lockspace.leases().ended(name, failure, at));
        }

        @Override
        public String why() {
            return name + ": " + failure;
        }
    }
}
