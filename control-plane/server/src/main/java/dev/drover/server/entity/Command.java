package dev.drover.server.entity;

import java.time.Instant;

/** Something asked of an actor. It may arrive late, twice or never. */
public interface Command {
    /** Cheap to hash, and enough to tell it from most others that one actor owes the same address. */
    default Object subject() {
        return getClass();
    }

    /** A command for entities of one type. It names its own rule, so the compiler finds one that has none. */
    interface For<R> extends Command {
        Decision decideFor(R receiver, Instant now);
    }

    /** Changes nothing: the reply carries the state. */
    record Read() implements For<State> {
        @Override
        public Decision decideFor(State state, Instant now) {
            return Decision.NOTHING;
        }
    }

    /** Makes the entity send all that it has pending, now. */
    record Wake() implements For<State> {
        @Override
        public Decision decideFor(State state, Instant now) {
            return Decision.NOTHING;
        }
    }

    /** The time has come that the state gave as its {@link State#alarm}. */
    record Alarm() implements For<State> {
        @Override
        public Decision decideFor(State state, Instant now) {
            return state.atAlarm(now);
        }
    }

    /** A command that brings its actor into being, and is then decided by the new state like any other. */
    interface Opening extends Command {
        Event.First open(Instant now);
    }

    /** What an id that names nothing does with it. */
    default Decision whenAbsent() {
        return Decision.NOTHING;
    }
}
