package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import java.time.Instant;

/** What the scheduler is told. It asks nothing, and waits for nothing. */
public sealed interface SchedulerCommand extends Command {

    /** A workload is waiting. Of one owner's in one queue, the highest priority goes first, and then the oldest. */
    record Demand(Ticket ticket, Shape shape, Instant since, int priority) implements SchedulerCommand {
        @Override
        public Object subject() {
            return ticket.workload().id();
        }
    }

    record Withdraw(Ticket ticket) implements SchedulerCommand {}

    record RoomChanged(Room room) implements SchedulerCommand {}

    /** A host's answer to a proposal that it refuses, or has granted before. A new grant shows in its room. */
    record Answer(Ticket ticket, boolean granted, Room room) implements SchedulerCommand {}

    /** From a slot whose policy would not start the work. */
    record Refused(Grant grant, String why) implements SchedulerCommand {}

    record Ruled(Rules rules) implements SchedulerCommand {}

    /** The scheduler knows every host, and so sees to it that each has this revision. */
    record PoliciesChanged(long revision) implements SchedulerCommand {}

    record Switched(boolean paused, long revision) implements SchedulerCommand {}
}
