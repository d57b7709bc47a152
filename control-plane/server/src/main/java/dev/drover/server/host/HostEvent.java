package dev.drover.server.host;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.api.HostState;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Event;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

public sealed interface HostEvent extends Event {

    record Registered(String name, HostFacts facts, Instant at) implements HostEvent, Event.First {
        @Override
        public Host opened() {
            return new Host(name, 1, facts, new Host.Liveness(0, HostState.DOWN, null, false, at), Ledger.EMPTY);
        }
    }

    sealed interface Change extends HostEvent {
        Host evolve(Host host);
    }

    record Connected(long epoch, HostFacts facts, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(facts, new Host.Liveness(epoch, HostState.UP, null, false, at), host.ledger());
        }
    }

    /** An agent connected only to report the end of its work. */
    record ShutDown(long epoch, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(
                    host.facts(),
                    new Host.Liveness(epoch, HostState.DOWN, "its agent was shut down", true, at),
                    host.ledger());
        }
    }

    record StateChanged(HostState state, @Nullable String reason, Instant lastHeardAt, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.revised(
                    host.facts(),
                    new Host.Liveness(host.liveness().epoch(), state, reason, false, lastHeardAt),
                    host.ledger());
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
