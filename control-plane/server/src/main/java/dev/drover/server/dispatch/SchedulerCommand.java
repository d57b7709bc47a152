package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import java.time.Instant;
import java.util.Map;

/** What the scheduler is told. It asks nothing, and waits for nothing. */
public sealed interface SchedulerCommand extends Command {
    interface Receiver {
        void demand(Demand command, long nowMillis);

        void withdraw(Withdraw command, long nowMillis);

        void capacityChanged(CapacityChanged command, long nowMillis);

        void answer(Answer command, long nowMillis);

        void refused(Refused command, long nowMillis);

        void ruled(RulesChanged command, long nowMillis);

        void poolsChanged(PoolsChanged command, long nowMillis);

        void policiesChanged(PoliciesChanged command, long nowMillis);

        void switched(PauseChanged command, long nowMillis);
    }

    void deliverTo(Receiver scheduler, long nowMillis);

    /** A workload is waiting. Of one owner's in one queue, the highest priority goes first, and then the oldest. */
    record Demand(Ticket ticket, PlacementRequest shape, Instant since, int priority) implements SchedulerCommand {
        @Override
        public Object subject() {
            return ticket.workload().id();
        }

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.demand(this, nowMillis);
        }
    }

    record Withdraw(Ticket ticket) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.withdraw(this, nowMillis);
        }
    }

    record CapacityChanged(HostCapacity capacity) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.capacityChanged(this, nowMillis);
        }
    }

    /** A host's answer to a proposal that it refuses, or has granted before. A new grant shows in its capacity. */
    record Answer(Ticket ticket, boolean granted, HostCapacity capacity) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.answer(this, nowMillis);
        }
    }

    /** From a slot whose policy would not start the work. */
    record Refused(Grant grant, String why) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.refused(this, nowMillis);
        }
    }

    record RulesChanged(SchedulingRules rules) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.ruled(this, nowMillis);
        }
    }

    /** How many each pool has in all. The scheduler counts for itself how many are taken. */
    record PoolsChanged(long revision, Map<String, Long> counts) implements SchedulerCommand {
        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.poolsChanged(this, nowMillis);
        }
    }

    /** The scheduler knows every host, and so sees to it that each has this revision. */
    record PoliciesChanged(long revision) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.policiesChanged(this, nowMillis);
        }
    }

    record PauseChanged(boolean paused, long revision) implements SchedulerCommand {

        @Override
        public void deliverTo(Receiver scheduler, long nowMillis) {
            scheduler.switched(this, nowMillis);
        }
    }
}
