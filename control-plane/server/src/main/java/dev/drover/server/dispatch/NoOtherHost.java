package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;

/** From the scheduler to a job that has been tried on every host that could take it. */
public record NoOtherHost(Ticket ticket) implements Command.For<NoOtherHost.Receiver> {
    public interface Receiver {
        Decision giveUp(Ticket ticket, Instant now);
    }

    @Override
    public Decision decideFor(Receiver job, Instant now) {
        return job.giveUp(ticket, now);
    }
}
