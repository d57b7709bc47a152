package dev.drover.server.cluster;

import dev.drover.persistence.journal.Damage;
import dev.drover.protocol.Refusal;
import dev.drover.server.cluster.Message.Letter;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Reminders;
import dev.drover.server.entity.State;
import dev.drover.server.journal.Authored;
import dev.drover.server.journal.Damaged;
import dev.drover.server.journal.Kind;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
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
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one shell around every job, array, VM, slot and host. It works in turns: decide all the commands that have come,
 * write their events together, and only then reply and send. So a busy host pays for one commit a turn, not one a grant.
 */
final class JournalledActor extends EventSourcedBehavior<Message, Object, State> {
    private static final Logger LOG = LoggerFactory.getLogger(JournalledActor.class);
    private static final Duration IDLE = Duration.ofSeconds(60);

    /** Jobs come by the thousand, and one that sleeps soon is gone before the collector has to keep it. */
    private static final Duration IDLE_JOB = Duration.ofSeconds(1);

    private static final Duration UNCONFIRMED_PAUSE = Duration.ofSeconds(1);
    private static final long SHORTEST_ALARM_MILLIS = 100;
    private static final long LONGEST_ALARM_MILLIS = 60_000;
    private static final int EVENTS_A_SNAPSHOT = 1000;
    static final int MOST_LETTERS_A_TURN = 500;

    private final ActorContext<Message> context;
    private final Address address;
    private final ActorRef<ClusterSharding.ShardCommand> shard;
    private final Sender post;
    private final Surroundings server;

    private final Reminders reminders;
    private final Deque<Letter> undecided = new ArrayDeque<>();
    private List<Answered> unwritten = List.of();
    private boolean turnComing;
    private @Nullable State reckoned;
    private long alarmMillis;
    private @Nullable Signal alarmSignal;
    private Cancellable alarm = Cancellable.alreadyCancelled();

    enum Signal implements Message {
        TURN,
        ALARM,
        IDLE,
        STOP
    }

    private record Answered(Letter letter, Decision decision) {}

    /**
     * What all of a server's actors share.
     *
     * @param confirmed false while the others may have given this server up
     * @param setAside is given a damaged actor's name, and why
     */
    record Surroundings(
            Sender post,
            Crowd crowd,
            BooleanSupplier confirmed,
            LongConsumer writeNanos,
            Runnable written,
            BiConsumer<String, String> setAside) {}

    JournalledActor(
            ActorContext<Message> context,
            Address address,
            ActorRef<ClusterSharding.ShardCommand> shard,
            Surroundings server) {
        super(
                PersistenceId.ofUniqueId(address.toString()),
                SupervisorStrategy.restartWithBackoff(Duration.ofMillis(200), Duration.ofSeconds(2), 0.5)
                        .withLoggingEnabled(false));
        this.context = context;
        this.address = address;
        this.shard = shard;
        this.server = server;
        post = server.post();
        reminders = new Reminders(server.crowd()::pace);
    }

    @Override
    public State emptyState() {
        return Kind.of(address).emptyState(address.id());
    }

    @Override
    public EventHandler<State, Object> eventHandler() {
        return (state, stored) -> {
            if (stored instanceof Damage damage) {
                return state instanceof Damaged ? state : new Damaged(address, damage.why());
            }
            try {
                return state.evolve(Authored.plain((Event) stored));
            } catch (RuntimeException e) {
                return new Damaged(
                        address, Damage.of(lastSequenceNumber(context), e).why());
            }
        };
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
    public CommandHandler<Message, Object, State> commandHandler() {
        return (state, message) -> {
            if (message == Signal.TURN) {
                return server.confirmed().getAsBoolean() ? turn(state) : refuseAll(state);
            } else if (message == Signal.ALARM) {
                alarmSignal = null;
                callTurn();
            } else if (message == Signal.STOP) {
                return stop(state);
            } else if (message == Signal.IDLE) {
                shard.tell(new ClusterSharding.Passivate<>(context.getSelf()));
            } else if (message instanceof Message.Receipt receipt) {
                reminders.received(new Mail(Address.SCHEDULER, receipt.command()));
                if (reminders.allReceived()) {
                    setAlarm(state);
                }
            } else if (message instanceof Letter letter) {
                undecided.add(letter);
                callTurn();
            }
            return Effect().none();
        };
    }

    /** The signal goes to the back of the mailbox, so the turn takes in all that is ahead of it. */
    private void callTurn() {
        if (!turnComing) {
            turnComing = true;
            context.getSelf().tell(Signal.TURN);
        }
    }

    /** Any message may be lost, so nothing needs keeping but the wish to be woken. */
    private Effect<Object, State> refuseAll(State state) {
        for (Letter letter : undecided) {
            if (letter.command() instanceof Command.Wake) {
                reminders.makeAllDue(state::debts);
            }
            reply(letter, new Absent(), Node.UNCONFIRMED);
        }
        undecided.clear();
        turnComing = false;
        alarm.cancel();
        alarmSignal = null;
        alarm = context.scheduleOnce(UNCONFIRMED_PAUSE, context.getSelf(), Signal.ALARM);
        return Effect().none();
    }

    private Effect<Object, State> turn(State before) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        List<Object> events = new ArrayList<>();
        unwritten = new ArrayList<>();
        State state = before;
        if (Deadlines.hasPassed(state.alarm(), now)) {
            undecided.add(new Letter(new Command.Alarm(), null, null));
        }
        while (!undecided.isEmpty() && unwritten.size() < MOST_LETTERS_A_TURN) {
            Letter letter = undecided.remove();
            Command command = letter.command() instanceof Signed signed ? signed.command() : letter.command();
            if (command instanceof Command.Wake) {
                reminders.makeAllDue(before::debts);
            }
            Decision decision;
            try {
                decision = decide(state, command, now);
                state = decision.applyTo(state);
            } catch (RuntimeException e) {
                LOG.error("{} could not decide {}", address, command.getClass().getSimpleName(), e);
                decision = Decision.refuse(
                        Refusal.Code.INTERNAL, "The server met a fault of its own.", "Its log has the details.");
            }
            decision.events()
                    .forEach(event -> events.add(
                            letter.command() instanceof Signed signed ? new Authored(event, signed.by()) : event));
            unwritten.add(new Answered(letter, decision));
        }
        turnComing = false;
        long began = System.nanoTime();
        return events.isEmpty()
                ? Effect().none().thenRun(this::act)
                : Effect().persist(events).thenRun(after -> {
                    server.writeNanos().accept(System.nanoTime() - began);
                    server.written().run();
                    act(after);
                });
    }

    private static Decision decide(State state, Command command, Instant now) {
        return (command instanceof Command.Wake || command instanceof Command.Read) && !(state instanceof Damaged)
                ? Decision.NOTHING
                : state.decide(command, now);
    }

    private void act(State state) {
        unwritten.forEach(answered -> answered.decision().mail().forEach(post::send));
        for (Debt debt : debtsDue(state)) {
            boolean wantsReceipt = debt.terms() == Debt.Terms.UNTIL_RECEIVED;
            post.tell(
                    debt.mail().to(), new Letter(debt.mail().command(), null, wantsReceipt ? context.getSelf() : null));
        }
        unwritten.forEach(
                answered -> reply(answered.letter(), state, answered.decision().refusal()));
        unwritten = List.of();
        setAlarm(state);
        // Not before the write: what comes during one is dropped if there is too much, and no other turn would be
        // called.
        if (!undecided.isEmpty()) {
            callTurn();
        }
    }

    /** A turn that changed nothing, as most reads and repeats do, need not work the debts out again. */
    @SuppressWarnings("ReferenceEquality")
    private List<Debt> debtsDue(State state) {
        long now = Node.steadyMillis();
        if (state == reckoned && !reminders.anyDue(now)) {
            return List.of();
        }
        reckoned = state;
        return reminders.due(state.debts(), now);
    }

    /** An id that names nothing sleeps at once, so that asking for many of them holds no memory. */
    private void setAlarm(State state) {
        OptionalLong wait = millisToNextTurn(state);
        Signal signal = wait.isPresent() ? Signal.ALARM : Signal.IDLE;
        long millis = wait.orElse(
                state instanceof Absent ? 0 : (address.type() == Address.Type.JOB ? IDLE_JOB : IDLE).toMillis());
        long now = Node.steadyMillis();
        // An alarm that rings early only costs an empty turn, which sets the next.
        if (signal == Signal.ALARM && alarmSignal == signal && alarmMillis > now && alarmMillis <= now + millis) {
            return;
        }
        alarm.cancel();
        alarmSignal = signal;
        alarmMillis = now + millis;
        alarm = context.scheduleOnce(Duration.ofMillis(millis), context.getSelf(), signal);
    }

    private OptionalLong millisToNextTurn(State state) {
        OptionalLong reminder = reminders.nextDueMillis();
        Instant deadline = state.alarm();
        if (reminder.isEmpty() && deadline == null) {
            return OptionalLong.empty();
        }
        // The timer takes no wait of months, and the clock may be set meanwhile.
        long millis =
                reminder.isEmpty() ? LONGEST_ALARM_MILLIS : Math.max(0, reminder.getAsLong() - Node.steadyMillis());
        return OptionalLong.of(
                deadline == null
                        ? millis
                        : Math.min(
                                millis,
                                Math.max(
                                        SHORTEST_ALARM_MILLIS,
                                        Duration.between(Instant.now(), deadline)
                                                        .toMillis()
                                                + 1)));
    }

    private Effect<Object, State> stop(State state) {
        if (turnComing) {
            context.getSelf().tell(Signal.STOP);
            return Effect().none();
        }
        if (millisToNextTurn(state).isPresent()) {
            // It took on a debt after it asked to sleep, or its shard is moving.
            post.send(new Mail(address, new Command.Wake()));
        }
        return Effect().stop();
    }

    @Override
    public SignalHandler<State> signalHandler() {
        return newSignalHandlerBuilder()
                .onSignal(RecoveryCompleted.instance(), state -> {
                    if (state instanceof Damaged damaged) {
                        server.setAside().accept(address.toString(), damaged.why());
                    }
                    reminders.makeAllDue(state::debts);
                    turnComing = false;
                    alarmSignal = null;
                    callTurn();
                })
                .onSignal(PreRestart.instance(), this::journalFailed)
                .onSignal(PostStop.instance(), state -> alarm.cancel())
                .build();
    }

    /** Nobody knows whether the write landed. Recovery will tell, and every command is safe to repeat. */
    private void journalFailed(State state) {
        alarm.cancel();
        if (!unwritten.isEmpty()) {
            LOG.warn("{} could not write to the journal, and will recover from it", address);
        }
        Refusal unknown = new Refusal(
                Refusal.Code.UNAVAILABLE,
                "The database did not confirm the change.",
                "Try again; a create is safe to repeat with the same Idempotency-Key.");
        unwritten.forEach(answered -> reply(answered.letter(), state, unknown));
        unwritten = List.of();
        server.written().run();
    }

    private static void reply(Letter letter, State state, @Nullable Refusal refusal) {
        if (letter.replyTo() != null) {
            letter.replyTo().tell(new Message.Reply(state, refusal));
        }
    }

    @Override
    public String snapshotPluginId() {
        return Kind.of(address).takesSnapshots() ? "" : "pekko.persistence.no-snapshot-store";
    }

    @Override
    public RetentionCriteria retentionCriteria() {
        return Kind.of(address).takesSnapshots()
                ? RetentionCriteria.snapshotEvery(EVENTS_A_SNAPSHOT, 1)
                : RetentionCriteria.disabled();
    }
}
