package dev.drover.server.job;

import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Instant;

/** A job that was submitted after a backup, and is running. It is listed and placed in one step, so that it is never queued. */
public record FoundJob(JobSpec spec, Payer payer, WorkloadCommand.Reported running)
        implements Command.For<Job>, Command.Opening {
    @Override
    public Event.First open(Instant now) {
        return new JobEvent.Submitted(
                running.report().attempt().workload().id(), spec.waitingForNothing(), payer, Ticket.FIRST, now);
    }

    @Override
    public Decision decideFor(Job job, Instant now) {
        return job.hear(running, now);
    }
}
