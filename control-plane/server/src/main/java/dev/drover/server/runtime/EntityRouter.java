package dev.drover.server.runtime;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;

/** Delivers to any actor in the cluster by its address, starting it if it sleeps. */
public final class EntityRouter implements Sender {
    private static final Duration PATIENCE = Duration.ofSeconds(6);
    private final ActorSystem<?> system;
    private final ActorRef<ShardingEnvelope<Message>> hosts;
    private final ActorRef<ShardingEnvelope<Message>> others;
    private final ActorRef<Message> scheduler;

    /** Makes each actor, when its first message comes. */
    public interface Actors {
        Behavior<Message> entity(Address address, ActorRef<ClusterSharding.ShardCommand> shard, EntityRouter router);

        Behavior<Message> scheduler(EntityRouter router);
    }

    /** No actor starts before this server has joined its cluster. */
    public EntityRouter(ActorSystem<?> system, Actors actors) {
        this.system = system;
        hosts = region("hosts", actors);
        others = region("work", actors);
        scheduler =
                SchedulerProxy.start(system, actors.scheduler(this), DispatcherSelector.fromConfig("drover.scheduler"));
    }

    private ActorRef<ShardingEnvelope<Message>> region(String name, Actors actors) {
        return ClusterSharding.get(system)
                .init(Entity.of(
                                EntityTypeKey.create(Message.class, name),
                                entity -> actors.entity(Address.parse(entity.getEntityId()), entity.getShard(), this))
                        .withStopMessage(new Message.Stop())
                        .withMessageExtractor(new ShardKeys()));
    }

    @Override
    public void tell(Address to, Message message) {
        if (to.type() == Address.Type.SCHEDULER) {
            scheduler.tell(message);
        } else {
            regionOf(to).tell(new ShardingEnvelope<>(to.toString(), message));
        }
    }

    /** Gives the actor's state once the command's events are durable, or fails with its refusal. */
    public CompletableFuture<State> command(Address to, Command command) {
        return this.<Message.Reply>ask(to, replyTo -> new Message.Envelope(command, replyTo, null), PATIENCE)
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

    /**
     * Shards start one after another, in several steps each. Behind thousands of agents that are dialling, that would take longer
     * than the agents wait.
     */
    public CompletableFuture<?> startShardsOf(List<String> hostNames) {
        Set<String> shards = new HashSet<>();
        ShardKeys keys = new ShardKeys();
        return CompletableFuture.allOf(hostNames.stream()
                .map(Address::host)
                .filter(host -> shards.add(keys.shardId(host.toString())))
                .map(this::read)
                .toArray(CompletableFuture[]::new));
    }

    public <R> CompletableFuture<R> ask(Address to, Function<ActorRef<R>, Message> question, Duration patience) {
        return (to.type() == Address.Type.SCHEDULER
                        ? AskPattern.<Message, R>ask(scheduler, question::apply, patience, system.scheduler())
                        : AskPattern.<ShardingEnvelope<Message>, R>ask(
                                regionOf(to),
                                replyTo -> new ShardingEnvelope<>(to.toString(), question.apply(replyTo)),
                                patience,
                                system.scheduler()))
                .toCompletableFuture();
    }

    private ActorRef<ShardingEnvelope<Message>> regionOf(Address address) {
        return ShardKeys.belongsToHost(address) ? hosts : others;
    }
}
