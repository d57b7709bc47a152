package dev.drover.server.host;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.api.HostState;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

public sealed interface HostEvent extends Event {

    record Registered(String name, String agentId, HostFacts facts, Instant at) implements HostEvent, Event.First {
        @Override
        public Host opened() {
            return new Host(
                    name,
                    1,
                    facts,
                    new Host.Liveness(agentId, 0, HostState.DOWN, null, false, at),
                    Ledger.EMPTY,
                    Ownership.NEW,
                    Service.NORMAL);
        }
    }

    sealed interface Change extends HostEvent {
        Host evolve(Host host);
    }

    record Connected(String agentId, long epoch, HostFacts facts, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(facts, new Host.Liveness(agentId, epoch, HostState.UP, null, false, at), host.ledger())
                    .revised(host.service().then(Service.Standing.ON));
        }
    }

    /** An agent connected only to report the end of its work. */
    record ShutDown(long epoch, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(
                    host.facts(),
                    new Host.Liveness(
                            host.liveness().agentId(), epoch, HostState.DOWN, "its agent was shut down", true, at),
                    host.ledger());
        }
    }

    record StateChanged(HostState state, @Nullable String reason, Instant lastHeardAt, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(
                    host.facts(),
                    new Host.Liveness(
                            host.liveness().agentId(), host.liveness().epoch(), state, reason, false, lastHeardAt),
                    host.ledger());
        }
    }

    record DrainStarted(@Nullable Instant deadline, String by, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.service().with(new Service.Drain(deadline, false)));
        }

        @Override
        public String why() {
            return "by " + by + (deadline == null ? "" : ", until " + deadline);
        }
    }

    record DrainExpired(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.service().with(new Service.Drain(null, true)));
        }
    }

    record Resumed(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.service().with(null));
        }
    }

    record DeclaredOff(String by, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Host.Liveness was = host.liveness();
            Host.Liveness off = new Host.Liveness(
                    was.agentId(), was.epoch(), HostState.DOWN, "declared off by " + by, true, was.lastHeardAt());
            return host.revised(host.facts(), off, host.ledger())
                    .revised(host.service().then(Service.Standing.OFF));
        }
    }

    record Removed(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(Service.NORMAL.then(Service.Standing.REMOVED));
        }
    }

    record Restored(long epoch, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.facts(), host.liveness(), host.ledger().inEra(epoch));
        }
    }

    record Labelled(NavigableMap<String, String> labels, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.ownership().withLabels(labels));
        }

        @Override
        public String why() {
            return labels.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
        }
    }

    record PolicyChanged(Ownership.Adopted adopted, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.ownership().with(adopted));
        }

        @Override
        public String why() {
            return "the policy for " + adopted.target() + " is in force";
        }
    }

    /** The book has changed, but not for this host. */
    record PolicyConfirmed(long revision, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Ownership.Adopted same = requireNonNull(host.ownership().adopted());
            return host.revised(host.ownership().with(new Ownership.Adopted(revision, same.target(), same.policy())));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record OwnerArrived(String why, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.ownership().withOwner("its owner arrived when " + why));
        }
    }

    record OwnerLeft(String why, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.ownership().withOwner(null));
        }
    }

    /** The slot's own events tell the feed of this. */
    record Granted(Grant grant, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.facts(), host.liveness(), host.ledger().with(grant));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record Reclaimed(int slot, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(host.facts(), host.liveness(), host.ledger().without(slot));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }
}
