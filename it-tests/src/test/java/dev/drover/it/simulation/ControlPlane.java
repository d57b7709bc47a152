package dev.drover.it.simulation;

import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.server.entity.Address;
import dev.drover.server.runtime.Clocks;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.Sender;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import dev.drover.server.scheduler.actor.SchedulerRuntime;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;

/** The server's real runtimes, rules and stored forms, on a simulated network, journal and catalog. */
final class ControlPlane implements Sender, Clocks {
    final Map<Address, SimulatedEntity> entities = new LinkedHashMap<>();
    final Map<String, SimulatedAgent> agents = new LinkedHashMap<>();
    final Network network;

    /** Every command that was sent, as RECEIVER.COMMAND. */
    final Map<String, Integer> sent = new TreeMap<>();

    int commits;

    private ActorRef<Message> scheduler;

    ControlPlane(Network network) {
        this.network = network;
        startScheduler();
        network.every(1000, () -> scheduler.tell(SchedulerRuntime.TICK));
    }

    @SuppressWarnings("unchecked")
    static <T> ActorRef<T> ref(Consumer<T> mailbox) {
        return (ActorRef<T>) Proxy.newProxyInstance(
                ActorRef.class.getClassLoader(), new Class<?>[] {ActorRef.class}, (ref, tell, message) -> {
                    mailbox.accept((T) message[0]);
                    return null;
                });
    }

    /** An actor's own messages come in order. A receipt crosses the network. */
    ActorRef<Message> actor(Consumer<Message> mailbox) {
        return ref(message -> {
            if (message instanceof Message.Receipt) {
                network.carry(() -> mailbox.accept(message));
            } else {
                network.after(0, () -> mailbox.accept(message));
            }
        });
    }

    private void startScheduler() {
        AtomicReference<SchedulerRuntime> runtime = new AtomicReference<>();
        AtomicReference<ActorRef<Message>> own = new AtomicReference<>();
        own.set(actor(message -> {
            if (scheduler == own.get()) {
                runtime.get().receive(message);
            }
        }));
        scheduler = own.get();
        runtime.set(new SchedulerRuntime(scheduler, this, this, new SimulatedCatalog(entities)));
    }

    @Override
    public void tell(Address to, Message message) {
        sent.merge(
                to.type() + "."
                        + ((Message.Envelope) message).command().getClass().getSimpleName(),
                1,
                Integer::sum);
        network.carry(() -> deliver(to, message));
    }

    void deliver(Address to, Message message) {
        switch (to.type()) {
            case SCHEDULER -> scheduler.tell(message);
            case LINK -> agents.get(to.id()).hear((Message.Envelope) message);
            default ->
                entities.computeIfAbsent(to, first -> new SimulatedEntity(to, this))
                        .deliver(message);
        }
    }

    /** A server dies with some of the actors, perhaps the scheduler among them, and the others take over. */
    void loseServer() {
        double share = network.random.nextBoolean() ? 1 : 0.4;
        entities.values().stream()
                .filter(entity -> network.random.nextDouble() < share)
                .forEach(SimulatedEntity::kill);
        if (network.random.nextDouble() < share) {
            startScheduler();
        } else {
            scheduler.tell(new SchedulerMessage.ReloadCatalog());
        }
    }

    SchedulerView schedulerView() {
        AtomicReference<SchedulerView> view = new AtomicReference<>();
        scheduler.tell(new SchedulerMessage.Count(ref(counted -> view.set(counted.view()))));
        network.runFor(Duration.ZERO);
        return view.get();
    }

    <T> List<T> states(Class<T> type) {
        return entities.values().stream()
                .map(entity -> entity.stored)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    @Override
    public Instant now() {
        return network.now();
    }

    @Override
    public long steadyMillis() {
        return network.nowMillis();
    }
}
