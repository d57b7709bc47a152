package dev.drover.server.entity;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an actor knows, and the rules by which it changes. */
public interface State {

    /** A command crosses servers untyped, so this is where one that was sent to the wrong entity fails. */
    @SuppressWarnings("unchecked")
    default Decision decide(Command command, Instant now) {
        return ((Command.For<State>) command).decideFor(this, now);
    }

    default Decision atAlarm(Instant now) {
        return Decision.NOTHING;
    }

    State evolve(Event event);

    /** The messages that this state still needs others to act on. */
    List<PendingMessage> pending();

    /** Whether it must be woken when servers may have lost what they had in memory. */
    default boolean needsWakingAfterFailover() {
        return pending().stream().anyMatch(PendingMessage::needsWakingAfterFailover);
    }

    /** Whether it is kept in memory even with nothing to do. */
    default boolean staysInMemory() {
        return false;
    }

    /** When it has a deadline to act on. Only the clock of the actor's own server is held against it. */
    default @Nullable Instant alarm() {
        return null;
    }

    Summary summary();

    /** What this event, as it follows this state, adds to the totals of usage. */
    default @Nullable Charge charge(Event event) {
        return null;
    }
}
