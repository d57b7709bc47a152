package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.persistence.catalog.Listed;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.journal.CatalogProjection;
import dev.drover.server.journal.EntityKind;
import dev.drover.server.journal.StoredForms;
import dev.drover.server.runtime.EntityRuntime;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.Sender;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorRef;

/** One entity's journal, and what Pekko does around its {@link EntityRuntime}: the mailbox, the stash and the shard. */
final class SimulatedEntity {
    final Address address;
    final List<Map.Entry<String, String>> journal = new ArrayList<>();

    /** What the journal holds, whatever any actor believes. */
    State stored;

    private final ControlPlane plane;
    private final Network network;
    private final List<Message> bufferedByShard = new ArrayList<>();
    private Incarnation running;
    private Listed listed;

    SimulatedEntity(Address address, ControlPlane plane) {
        this.address = address;
        this.plane = plane;
        network = plane.network;
        stored = EntityKind.of(address).emptyState(address.id());
    }

    boolean isInMemory() {
        return running != null;
    }

    Listed listed() {
        listed = listed == null ? new CatalogProjection().listed(address.toString(), stored) : listed;
        return listed;
    }

    void deliver(Message message) {
        if (running == null) {
            running = new Incarnation();
            running.recover();
        }
        if (running.stopping) {
            bufferedByShard.add(message);
        } else {
            running.take(message);
        }
    }

    /** As when its shard moves. */
    void handOver() {
        if (running != null) {
            running.passivate();
        }
    }

    void kill() {
        running = null;
        bufferedByShard.clear();
    }

    private final class Incarnation implements EntityRuntime.Actor, Sender {
        private final Deque<Message> mailbox = new ArrayDeque<>();
        private final ActorRef<Message> self = plane.actor(this::take);
        private final EntityRuntime runtime = new EntityRuntime(
                address, this, new EntityRuntime.Server(this, plane, () -> !network.chance(0.005), (actor, why) -> {
                    throw new AssertionError(actor + ": " + why);
                }));
        private State state;
        private boolean awaitsJournal;
        private boolean stopping;
        private long timers;

        void recover() {
            afterJournal(() -> {
                state = EntityKind.of(address).emptyState(address.id());
                for (Map.Entry<String, String> row : journal) {
                    state = runtime.evolve(state, StoredForms.read(row.getKey(), row.getValue()), 0);
                }
                assertThat(state).as("what the journal rebuilds").isEqualTo(stored);
                runtime.recovered(state);
            });
        }

        private void afterJournal(Runnable next) {
            awaitsJournal = true;
            network.after(network.random.nextInt(5), () -> {
                if (running == this) {
                    awaitsJournal = false;
                    next.run();
                    work();
                }
            });
        }

        void take(Message message) {
            mailbox.add(message);
            work();
        }

        private void work() {
            while (running == this && !awaitsJournal && !mailbox.isEmpty()) {
                EntityRuntime.Step step = runtime.receive(state, mailbox.remove());
                if (step.stop()) {
                    List<Message> waiting = List.copyOf(bufferedByShard);
                    kill();
                    waiting.forEach(SimulatedEntity.this::deliver);
                } else if (!step.events().isEmpty()) {
                    write(step.events());
                }
            }
        }

        private void write(List<Object> events) {
            boolean fails = network.chance(0.03);
            if (!fails || network.chance(0.5)) {
                commit(events);
            }
            afterJournal(() -> {
                if (fails) {
                    timers++;
                    runtime.journalFailed(state);
                    recover();
                } else {
                    state = stored;
                    runtime.written(state);
                }
            });
        }

        private void commit(List<Object> events) {
            plane.commits++;
            listed = null;
            for (Object event : events) {
                journal.add(Map.entry(StoredForms.manifest(event), StoredForms.write(event)));
                stored = stored.evolve((Event) event);
            }
            if (stored instanceof Host host) {
                assertThat(host.facts().capacity().covers(host.allocated()))
                        .as("the ledger of %s is within its capacity", address)
                        .isTrue();
            }
        }

        /** What it sends to itself as it stops stays in its own server's region. */
        @Override
        public void tell(Address to, Message message) {
            if (to.equals(address)) {
                deliver(message);
            } else {
                plane.tell(to, message);
            }
        }

        @Override
        public ActorRef<Message> self() {
            return self;
        }

        @Override
        public void setTimer(long millis, Message message) {
            long timer = ++timers;
            network.after(millis, () -> {
                if (timer == timers) {
                    take(message);
                }
            });
        }

        @Override
        public void passivate() {
            network.after(network.random.nextInt(5), () -> {
                if (!stopping) {
                    stopping = true;
                    take(new Message.Stop());
                }
            });
        }
    }
}
