package dev.drover.agent.job;

import dev.drover.agent.job.state.Tombstones;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobReport;
import java.util.Collection;

/** What an order for a job calls for, given what the agent knows. Orders may be lost, repeated or late. */
public final class OrderRule {

    public enum Step {
        /** Record the attempt, and then launch it. */
        START,
        /** Signal the job, and answer with its report. */
        STOP,
        /** Answer with its report. */
        REPORT,
        /** Record that it ended without starting, and report that. */
        END_UNSTARTED,
        /** Record that it ended as lost, and report that. */
        END_LOST,
        /** Answer that it is over, though nothing more is known of it. */
        REPORT_OVER,
        /** Raise the slot's tombstone, and then drop the attempt. */
        FORGET,
        IGNORE
    }

    private OrderRule() {}

    /**
     * Decides one order.
     *
     * @param held the report of each attempt that runs, or has ended and is not forgotten
     */
    public static Step decide(Order order, Collection<JobReport> held, Tombstones tombstones) {
        if (order instanceof Order.StartVm || order instanceof Order.DeleteVm) {
            return Step.IGNORE;
        }
        Attempt attempt = order.attempt();
        boolean over = tombstones.covers(attempt);
        for (JobReport report : held) {
            Attempt known = report.attempt();
            if (known.number() == attempt.number() && known.workload().equals(attempt.workload())) {
                return report.end() == null ? whileLive(order) : onceEnded(order);
            }
            over |= known.slot() == attempt.slot() && known.claim() >= attempt.claim();
        }
        if (order instanceof Order.Forget) {
            return Step.FORGET;
        }
        if (over) {
            return Step.REPORT_OVER;
        }
        if (order instanceof Order.StartJob) {
            return Step.START;
        }
        return order instanceof Order.Stop ? Step.END_UNSTARTED : Step.END_LOST;
    }

    private static Step whileLive(Order order) {
        if (order instanceof Order.Forget) {
            return Step.IGNORE;
        }
        return order instanceof Order.Stop ? Step.STOP : Step.REPORT;
    }

    private static Step onceEnded(Order order) {
        return order instanceof Order.Forget ? Step.FORGET : Step.REPORT;
    }
}
