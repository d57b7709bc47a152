package dev.drover.server.cluster;

import static java.util.Objects.requireNonNull;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.RecipientRef;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;

/** Delivers to any actor in the cluster by its address, starting it if it sleeps. */
public final class Post implements Sender {
    private static final Duration PATIENCE = Duration.ofSeconds(6);
    private static final Map<Address.Type, EntityTypeKey<Message>> KEYS = new EnumMap<>(Address.Type.class);

    static {
        for (Address.Type type : Address.Type.values()) {
            KEYS.put(type, EntityTypeKey.create(Message.class, type.toString()));
        }
    }

    private final ActorSystem<?> system;
    private final ClusterSharding sharding;
    private final Supplier<ActorRef<Message>> scheduler;

    Post(ActorSystem<?> system, Supplier<ActorRef<Message>> scheduler) {
        this.system = system;
        this.sharding = ClusterSharding.get(system);
        this.scheduler = scheduler;
    }

    static EntityTypeKey<Message> key(Address.Type type) {
        return requireNonNull(KEYS.get(type));
    }

    @Override
    public void tell(Address to, Message message) {
        recipient(to).tell(message);
    }

    /** Gives the actor's state once the command's events are durable, or fails with its refusal. */
    public CompletableFuture<State> command(Address to, Command command) {
        return this.<Message.Reply>ask(to, replyTo -> new Message.Letter(command, replyTo, null), PATIENCE)
                .thenApply(reply -> {
                    if (reply.refusal() != null) {
                        throw reply.refusal().exception();
                    }
                    return reply.state();
                });
    }

    public CompletableFuture<State> read(Address actor) {
        return command(actor, new Command.Read());
    }

    public <R> CompletableFuture<R> ask(Address to, Function<ActorRef<R>, Message> question, Duration patience) {
        return AskPattern.<Message, R>ask(recipient(to), question::apply, patience, system.scheduler())
                .toCompletableFuture();
    }

    private RecipientRef<Message> recipient(Address address) {
        return address.type() == Address.Type.SCHEDULER
                ? scheduler.get()
                : sharding.entityRefFor(key(address.type()), address.id());
    }
}
