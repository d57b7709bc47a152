package dev.drover.server.runtime;

import dev.drover.persistence.journal.Damage;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.journal.Damaged;
import dev.drover.server.journal.EntityKind;
import java.time.Duration;
import java.util.function.LongConsumer;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.PreRestart;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.SnapshotAdapter;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/** The one persistent actor, for every kind of entity. It gives {@link EntityRuntime} a journal, a mailbox and a timer. */
public final class EntityActor extends EventSourcedBehavior<Message, Object, State> {
    private static final int EVENTS_A_SNAPSHOT = 1000;

    private final ActorContext<Message> context;
    private final Address address;
    private final EntityRuntime runtime;
    private final Writes writes;
    private Cancellable timer = Cancellable.alreadyCancelled();

    /** Who is told how long each write took, and that the journal may have grown. */
    public record Writes(LongConsumer nanos, Runnable grown) {}

    public EntityActor(
            ActorContext<Message> context,
            Address address,
            ActorRef<ClusterSharding.ShardCommand> shard,
            EntityRuntime.Server server,
            Writes writes) {
        super(
                PersistenceId.ofUniqueId(address.toString()),
                SupervisorStrategy.restartWithBackoff(Duration.ofMillis(200), Duration.ofSeconds(2), 0.5)
                        .withLoggingEnabled(false));
        // Pekko would otherwise walk the stack for a name, at each actor's start.
        context.setLoggerName(EntityActor.class);
        this.context = context;
        this.address = address;
        this.writes = writes;
        runtime = new EntityRuntime(
                address,
                new EntityRuntime.Actor() {
                    @Override
                    public ActorRef<Message> self() {
                        return context.getSelf();
                    }

                    @Override
                    public void setTimer(long millis, Message message) {
                        timer.cancel();
                        timer = context.scheduleOnce(Duration.ofMillis(millis), context.getSelf(), message);
                    }

                    @Override
                    public void passivate() {
                        shard.tell(new ClusterSharding.Passivate<>(context.getSelf()));
                    }
                },
                server);
    }

    @Override
    public State emptyState() {
        return EntityKind.of(address).emptyState(address.id());
    }

    @Override
    public EventHandler<State, Object> eventHandler() {
        return (state, stored) -> runtime.evolve(state, stored, lastSequenceNumber(context));
    }

    @Override
    public CommandHandler<Message, Object, State> commandHandler() {
        return (state, message) -> {
            EntityRuntime.Step step = runtime.receive(state, message);
            if (step.events().isEmpty()) {
                return step.stop() ? Effect().stop() : Effect().none();
            }
            long began = System.nanoTime();
            return Effect().persist(step.events()).thenRun(after -> {
                writes.nanos().accept(System.nanoTime() - began);
                writes.grown().run();
                runtime.written(after);
            });
        };
    }

    @Override
    public SignalHandler<State> signalHandler() {
        return newSignalHandlerBuilder()
                .onSignal(RecoveryCompleted.instance(), runtime::recovered)
                .onSignal(PreRestart.instance(), state -> {
                    timer.cancel();
                    runtime.journalFailed(state);
                    writes.grown().run();
                })
                .onSignal(PostStop.instance(), state -> timer.cancel())
                .build();
    }

    @Override
    public SnapshotAdapter<State> snapshotAdapter() {
        return new SnapshotAdapter<>() {
            @Override
            public Object toJournal(State state) {
                return state;
            }

            @Override
            public State fromJournal(Object stored) {
                return stored instanceof Damage damage ? new Damaged(address, damage.why()) : (State) stored;
            }
        };
    }

    @Override
    public String snapshotPluginId() {
        return EntityKind.of(address).takesSnapshots() ? "" : "pekko.persistence.no-snapshot-store";
    }

    @Override
    public RetentionCriteria retentionCriteria() {
        return EntityKind.of(address).takesSnapshots()
                ? RetentionCriteria.snapshotEvery(EVENTS_A_SNAPSHOT, 1)
                : RetentionCriteria.disabled();
    }
}
