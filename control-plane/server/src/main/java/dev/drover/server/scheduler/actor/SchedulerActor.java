package dev.drover.server.scheduler.actor;

import dev.drover.persistence.catalog.Unfinished;
import dev.drover.server.runtime.Clocks;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.Sender;
import java.time.Duration;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The cluster's one scheduler. It gives {@link SchedulerRuntime} a mailbox and its ticks. */
public final class SchedulerActor {
    private SchedulerActor() {}

    public static Behavior<Message> create(Sender router, Unfinished catalog) {
        return Behaviors.withTimers(timers -> Behaviors.setup(context -> {
            timers.startTimerWithFixedDelay(SchedulerRuntime.TICK, Duration.ZERO, Duration.ofSeconds(1));
            SchedulerRuntime runtime = new SchedulerRuntime(context.getSelf(), router, Clocks.SYSTEM, catalog);
            return Behaviors.receiveMessage(message -> {
                runtime.receive(message);
                return Behaviors.same();
            });
        }));
    }
}
