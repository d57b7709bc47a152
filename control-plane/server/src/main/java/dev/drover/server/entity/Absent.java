package dev.drover.server.entity;

import java.time.Instant;
import java.util.List;

/** The state of an actor that has no events: an id that names nothing, yet. */
public record Absent() implements State {

    @Override
    public Decision decide(Command command, Instant now) {
        if (command instanceof Command.Opening opening) {
            Event.First first = opening.open(now);
            return Decision.record(first).and(first.opened().decide(command, now));
        }
        return command.whenAbsent();
    }

    @Override
    public State evolve(Event event) {
        return ((Event.First) event).opened();
    }

    @Override
    public List<PendingMessage> pending() {
        return List.of();
    }

    @Override
    public Summary summary() {
        throw new IllegalStateException("what is absent is in no list");
    }
}
