package dev.drover.server.scheduler;

import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whether the scheduler is paused. */
public record SchedulerPause(
        boolean paused, long revision, @Nullable Instant restoredAt) implements State {
    public static final SchedulerPause UNTOUCHED = new SchedulerPause(false, 0, null);

    /** Pauses it because the database was rewound, which it remembers until it is resumed. */
    public record Restore() implements Command.For<SchedulerPause> {

        @Override
        public Decision decideFor(SchedulerPause known, Instant now) {
            return known.restoredAt == null ? Decision.record(new Restored(now)) : Decision.NOTHING;
        }
    }

    public record Set(boolean paused) implements Command.For<SchedulerPause> {

        @Override
        public Decision decideFor(SchedulerPause known, Instant now) {
            return paused == known.paused
                    ? Decision.NOTHING
                    : Decision.record(paused ? new Paused(now) : new Resumed(now));
        }
    }

    public sealed interface Change extends Event {}

    public record Paused(Instant at) implements Change {}

    public record Resumed(Instant at) implements Change {}

    public record Restored(Instant at) implements Change {
        @Override
        public String why() {
            return "the database was restored or rewound";
        }
    }

    @Override
    public SchedulerPause evolve(Event event) {
        return new SchedulerPause(
                !(event instanceof Resumed), revision + 1, event instanceof Restored ? event.at() : null);
    }

    public SchedulerCommand.PauseChanged position() {
        return new SchedulerCommand.PauseChanged(paused, revision);
    }

    @Override
    public List<PendingMessage> pending() {
        return List.of(PendingMessage.toScheduler(position()));
    }

    @Override
    public Summary summary() {
        return new Summary("scheduler", Address.SWITCH.id(), null, paused ? "paused" : "running", null, null);
    }
}
