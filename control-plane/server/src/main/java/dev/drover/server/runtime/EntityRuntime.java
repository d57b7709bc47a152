package dev.drover.server.runtime;

import dev.drover.persistence.journal.Damage;
import dev.drover.protocol.Refusal;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.journal.Authored;
import dev.drover.server.journal.Damaged;
import dev.drover.server.journal.EntityKind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one entity's rules, in turns: decide all the commands that have come, write their events together, and only then
 * reply and send. So a busy host pays for one commit a turn, not one a grant. {@link EntityActor} drives it, and so does
 * the simulation.
 */
public final class EntityRuntime {
    /** What a server answers while the others may have given it up. */
    public static final Refusal UNCONFIRMED = new Refusal(
            Refusal.Code.UNAVAILABLE,
            "This server has lost touch with the database.",
            "Try again, or try another server.");

    static final int MOST_COMMANDS_A_TURN = 500;

    private static final Logger LOG = LoggerFactory.getLogger(EntityRuntime.class);
    private static final Refusal NOT_CONFIRMED_WRITTEN = new Refusal(
            Refusal.Code.UNAVAILABLE,
            "The database did not confirm the change.",
            "Try again; a create is safe to repeat with the same Idempotency-Key.");
    private static final long UNCONFIRMED_PAUSE_MILLIS = 1000;
    private static final long OVERDUE_MILLIS = 1000;
    private static final long SHORTEST_ALARM_MILLIS = 100;

    /** The time of day may be set meanwhile. */
    private static final long LONGEST_ALARM_MILLIS = 60_000;

    /** An entity with a later deadline is passivated, and the scheduler wakes it. */
    private static final long NEAR_ALARM_MILLIS = 5000;

    private final Address address;
    private final Actor actor;
    private final Server server;
    private final ResendSchedule resends = new ResendSchedule();
    private final Deque<Message.Envelope> undecided = new ArrayDeque<>();
    private List<Decided> unwritten = List.of();
    private boolean turnComing;
    private boolean woken;
    private long idleAtMillis;
    private long timerAtMillis = ResendSchedule.NEVER;

    /** The actor in which it runs. */
    public interface Actor {
        ActorRef<Message> self();

        /** Has the message sent to itself after so long, in place of the last that was asked for. */
        void setTimer(long millis, Message message);

        /** Asks its shard, which answers with {@link Message.Stop}. */
        void passivate();
    }

    /**
     * What all of a server's entities share.
     *
     * @param confirmed false while the others may have given this server up
     * @param setAside is given a damaged entity's name, and why
     */
    public record Server(
            Sender router, Clocks clocks, BooleanSupplier confirmed, BiConsumer<String, String> setAside) {}

    /** What the actor is to do: write these events and then call {@link #written}, or stop. */
    public record Step(List<Object> events, boolean stop) {
        static final Step NONE = new Step(List.of(), false);
    }

    private enum Signal implements Message {
        TURN,
        TIMER
    }

    private record Decided(Message.Envelope envelope, Decision decision) {}

    public EntityRuntime(Address address, Actor actor, Server server) {
        this.address = address;
        this.actor = actor;
        this.server = server;
    }

    /** Applies a row of the journal. One that cannot be applied damages the entity. */
    public State evolve(State state, Object stored, long sequenceNumber) {
        if (stored instanceof Damage damage) {
            return state instanceof Damaged ? state : new Damaged(address, damage.why());
        }
        try {
            return state.evolve(Authored.plain((Event) stored));
        } catch (RuntimeException e) {
            return new Damaged(address, Damage.of(sequenceNumber, e).why());
        }
    }

    public void recovered(State state) {
        if (state instanceof Damaged damaged) {
            server.setAside().accept(address.toString(), damaged.why());
        }
        resends.recovered(pendingOf(state), steadyMillis());
        turnComing = false;
        timerAtMillis = ResendSchedule.NEVER;
        callTurn();
    }

    /** Nobody knows whether the write landed. Recovery will tell, and every command is safe to repeat. */
    public void journalFailed(State state) {
        if (!unwritten.isEmpty()) {
            LOG.warn("{} could not write to the journal, and will recover from it", address);
        }
        unwritten.forEach(decided -> reply(decided.envelope(), state, NOT_CONFIRMED_WRITTEN));
        unwritten = List.of();
        woken = true;
    }

    public Step receive(State state, Message message) {
        if (message instanceof Message.Envelope envelope) {
            undecided.add(envelope);
            callTurn();
        } else if (message == Signal.TURN) {
            turnComing = false;
            return server.confirmed().getAsBoolean() ? turn(state) : refuseAll();
        } else if (message instanceof Message.Receipt receipt) {
            resends.received(receipt.number());
            setTimer(state);
        } else if (message == Signal.TIMER) {
            timerAtMillis = ResendSchedule.NEVER;
            timerRang(state);
        } else if (message instanceof Message.Stop) {
            return stop(state);
        }
        return Step.NONE;
    }

    /** The signal goes to the back of the mailbox, so the turn takes in all that is ahead of it. */
    private void callTurn() {
        if (!turnComing) {
            turnComing = true;
            actor.self().tell(Signal.TURN);
        }
    }

    /** Any message may be lost, so nothing needs keeping but the wish to be woken. */
    private Step refuseAll() {
        for (Message.Envelope envelope : undecided) {
            woken |= envelope.command() instanceof Command.Wake;
            reply(envelope, new Absent(), UNCONFIRMED);
        }
        undecided.clear();
        timerAtMillis = steadyMillis() + UNCONFIRMED_PAUSE_MILLIS;
        actor.setTimer(UNCONFIRMED_PAUSE_MILLIS, Signal.TIMER);
        return Step.NONE;
    }

    private Step turn(State before) {
        Instant now = server.clocks().now();
        if (Deadlines.hasPassed(before.alarm(), now)) {
            undecided.add(new Message.Envelope(new Command.Alarm(), null, null));
        }
        List<Object> events = new ArrayList<>();
        unwritten = new ArrayList<>();
        State state = before;
        while (!undecided.isEmpty() && unwritten.size() < MOST_COMMANDS_A_TURN) {
            Message.Envelope envelope = undecided.remove();
            Signed signed = envelope.command() instanceof Signed byUser ? byUser : null;
            Command command = signed == null ? envelope.command() : signed.command();
            woken |= command instanceof Command.Wake;
            Decision decision;
            try {
                decision = state.decide(command, now);
                state = decision.applyTo(state);
            } catch (RuntimeException e) {
                LOG.error("{} could not decide {}", address, command.getClass().getSimpleName(), e);
                decision = Decision.refuse(
                        Refusal.Code.INTERNAL, "The server met a fault of its own.", "Its log has the details.");
            }
            decision.events().forEach(event -> events.add(signed == null ? event : new Authored(event, signed.by())));
            unwritten.add(new Decided(envelope, decision));
        }
        if (events.isEmpty()) {
            act(before);
        }
        return new Step(events, false);
    }

    public void written(State state) {
        resends.changed(pendingOf(state), steadyMillis());
        act(state);
    }

    private static List<PendingMessage> pendingOf(State state) {
        Instant alarm = state.staysInMemory() ? null : state.alarm();
        return alarm == null
                ? state.pending()
                : Stream.concat(state.pending().stream(), Stream.of(PendingMessage.toScheduler(new DeadlineSet(alarm))))
                        .toList();
    }

    private void act(State state) {
        long now = steadyMillis();
        unwritten.forEach(decided -> decided.decision().mail().forEach(server.router()::send));
        if (woken) {
            woken = false;
            resends.makeAllDue(now);
        }
        for (ResendSchedule.Due due : resends.takeDue(now)) {
            if (due.receipt() == 0) {
                server.router().send(due.mail());
            } else {
                server.router().send(due.mail(), actor.self(), due.receipt());
            }
        }
        for (Decided decided : unwritten) {
            Refusal refusal = decided.decision().refusal();
            reply(decided.envelope(), state, refusal);
            if (refusal == null || !refusal.isPassing()) {
                decided.envelope().giveReceipt();
            }
        }
        unwritten = List.of();
        // An id that names nothing goes at once, so that asking for many of them holds no memory.
        idleAtMillis =
                now + (state instanceof Absent ? 0 : EntityKind.of(address).idleMillis());
        setTimer(state);
        // Not before the write: what comes during one is dropped if there is too much, and no other turn would be
        // called.
        if (!undecided.isEmpty()) {
            callTurn();
        }
    }

    /** A timer that rings early only sets the next, so one is replaced only by an earlier one. */
    private void setTimer(State state) {
        long now = steadyMillis();
        long untilAlarm = millisToAlarm(state);
        long at = Math.min(
                resends.nextDueMillis(),
                untilAlarm == ResendSchedule.NEVER
                        ? untilAlarm
                        : now + Math.max(SHORTEST_ALARM_MILLIS, Math.min(untilAlarm + 1, LONGEST_ALARM_MILLIS)));
        if (!state.staysInMemory() && (idleAtMillis > now || !isBusy(state))) {
            at = Math.min(at, idleAtMillis);
        }
        // One that is long overdue was dropped, along with all else that overflowed during a write.
        if (at < timerAtMillis || (at != ResendSchedule.NEVER && now - timerAtMillis > OVERDUE_MILLIS)) {
            timerAtMillis = at;
            actor.setTimer(Math.max(0, at - now), Signal.TIMER);
        }
    }

    private void timerRang(State state) {
        long now = steadyMillis();
        if (woken || resends.nextDueMillis() <= now || millisToAlarm(state) <= 0) {
            callTurn();
        } else if (now >= idleAtMillis && !isBusy(state)) {
            actor.passivate();
        } else {
            setTimer(state);
        }
    }

    private long millisToAlarm(State state) {
        Instant alarm = state.alarm();
        return alarm == null
                ? ResendSchedule.NEVER
                : Duration.between(server.clocks().now(), alarm).toMillis();
    }

    private boolean isBusy(State state) {
        return woken
                || state.staysInMemory()
                || resends.nextDueMillis() != ResendSchedule.NEVER
                || millisToAlarm(state) <= NEAR_ALARM_MILLIS;
    }

    private Step stop(State state) {
        if (turnComing) {
            actor.self().tell(new Message.Stop());
            return Step.NONE;
        }
        if (isBusy(state)) {
            // It got something to do after it asked to be passivated, or its shard is moving.
            server.router().send(new Mail(address, new Command.Wake()));
        }
        return new Step(List.of(), true);
    }

    private long steadyMillis() {
        return server.clocks().steadyMillis();
    }

    private static void reply(Message.Envelope envelope, State state, @Nullable Refusal refusal) {
        if (envelope.replyTo() != null) {
            envelope.replyTo().tell(new Message.Reply(refusal == null ? state : new Absent(), refusal));
        }
    }
}
