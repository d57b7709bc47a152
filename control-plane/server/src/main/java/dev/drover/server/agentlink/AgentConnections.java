package dev.drover.server.agentlink;

import dev.drover.persistence.ClusterRecord;
import dev.drover.protocol.agent.Pace;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.entity.Mail;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.SendWindow;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * The agents' connections on this server. One sweep a second finds the silent ones, and what the others report passes
 * through one window. The seconds are counted, so time for which this server was frozen is held against no host.
 */
public final class AgentConnections {
    private static final int REPORTS_IN_FLIGHT = 64;

    final EntityRouter router;
    final ClusterRecord cluster;
    final HostServices services;

    private final Map<ActorRef<Message>, AtomicInteger> secondsLeft = new ConcurrentHashMap<>();
    private final int cores = Runtime.getRuntime().availableProcessors();
    private final ActorRef<Message> sweeper;

    private record Second() implements Message {}

    private record Open(String host, Predicate<ToAgent> socket, ActorRef<ActorRef<Message>> replyTo)
            implements Message {}

    private record Forward(SendWindow.Item item) implements Message {}

    /** One connection, as its socket sees it. */
    public record Handle(ActorRef<Message> actor) {
        public void heard(ToServer message) {
            actor.tell(new ConnectionActor.Heard(message));
        }

        public void closed() {
            actor.tell(new ConnectionActor.Closed());
        }
    }

    private final ActorSystem<?> system;

    public AgentConnections(ActorSystem<?> system, EntityRouter router, ClusterRecord cluster, HostServices services) {
        this.system = system;
        this.router = router;
        this.cluster = cluster;
        this.services = services;
        sweeper = system.systemActorOf(
                Behaviors.<Message>withTimers(timers -> Behaviors.setup(context -> {
                    timers.startTimerWithFixedDelay(new Second(), Duration.ofSeconds(1));
                    SendWindow reports = new SendWindow(router, context.getSelf(), REPORTS_IN_FLIGHT);
                    return Behaviors.receiveMessage(message -> {
                        handle(context, reports, message);
                        return Behaviors.same();
                    });
                })),
                "agents",
                Props.empty());
    }

    private void handle(ActorContext<Message> context, SendWindow reports, Message message) {
        if (message instanceof Forward forward) {
            reports.add(forward.item());
        } else if (message instanceof Message.Receipt receipt) {
            reports.received(receipt.number());
        } else if (message instanceof Open open) {
            open.replyTo()
                    .tell(context.spawnAnonymous(
                            Behaviors.setup(own -> new ConnectionActor(own, open.host(), open.socket(), this))));
        } else if (message instanceof Second) {
            reports.tick();
            secondsLeft.forEach((connection, left) -> {
                if (left.decrementAndGet() <= 0) {
                    connection.tell(new ConnectionActor.Silent());
                }
            });
        }
    }

    /** The socket says whether it took the message. */
    public CompletableFuture<Handle> open(String host, Predicate<ToAgent> socket) {
        return AskPattern.<Message, ActorRef<Message>>ask(
                        sweeper, replyTo -> new Open(host, socket, replyTo), Duration.ofSeconds(5), system.scheduler())
                .thenApply(Handle::new)
                .toCompletableFuture();
    }

    /** The connection sets the count each time that it hears its agent, and is told each second once that has run out. */
    void watch(ActorRef<Message> connection, AtomicInteger seconds) {
        secondsLeft.put(connection, seconds);
    }

    void forget(ActorRef<Message> connection) {
        secondsLeft.remove(connection);
    }

    /** The agent repeats it if it is lost. */
    void forward(Object subject, Mail mail, Runnable received) {
        sweeper.tell(new Forward(new SendWindow.Item(subject, mail, 0, received, false)));
    }

    Pace pace() {
        return Pace.of(secondsLeft.size(), cores);
    }
}
