package dev.drover.server.entity;

import java.time.Instant;

/** Something asked of an actor. It may arrive late, twice or never. */
public interface Command {
    /** Cheap to hash, and enough to tell it from most others that one actor owes the same address. */
    default Object subject() {
        return getClass();
    }

    /** Changes nothing: the reply carries the state. */
    record Read() implements Command {}

    /** Makes the actor send all that it owes, now. */
    record Wake() implements Command {}

    /** The time has come that the state gave as its {@link State#alarm}. */
    record Alarm() implements Command {}

    /** A command that brings its actor into being, and is then decided by the new state like any other. */
    interface Opening extends Command {
        Event.First open(Instant now);
    }

    /** What an id that names nothing does with it. */
    default Decision whenAbsent() {
        return Decision.NOTHING;
    }

    default IllegalArgumentException misdirected(State state) {
        return new IllegalArgumentException(state.getClass().getSimpleName() + " has no rule for "
                + getClass().getSimpleName());
    }
}
