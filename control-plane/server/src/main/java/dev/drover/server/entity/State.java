package dev.drover.server.entity;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an actor knows, and the rules by which it changes. */
public interface State {

    Decision decide(Command command, Instant now);

    State evolve(Event event);

    /**
     * The messages that this state still needs others to act on. Any message can be lost, so the actor sends these
     * again after recovery and on a timer, for as long as its state names them.
     */
    List<Debt> debts();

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
