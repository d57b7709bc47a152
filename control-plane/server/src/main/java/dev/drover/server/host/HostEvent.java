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
                    Ownership.NEW);
        }
    }

    sealed interface Change extends HostEvent {
        Host evolve(Host host);
    }

    record Connected(String agentId, long epoch, HostFacts facts, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(facts, new Host.Liveness(agentId, epoch, HostState.UP, null, false, at), host.ledger());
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
