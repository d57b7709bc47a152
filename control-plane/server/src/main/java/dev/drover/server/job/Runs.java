package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobState;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;

/** The rules for what a job hears of its attempt on its first host: from the slot, the host and the agent. */
record Runs(Job job, Instant now) {
    private static final long LONGEST_RETRY_SECONDS = 86_400;

    Decision hear(WorkloadCommand news) {
        if (news instanceof WorkloadCommand.Offer offer) {
            return offer(offer.grant(), offer.directive());
        } else if (news instanceof WorkloadCommand.Reported reported) {
            return reported(reported, (Report.JobReport) reported.report());
        }
        return hostLost((WorkloadCommand.HostLost) news);
    }

    private Decision offer(Grant grant, Directive told) {
        if (job.wants(grant)) {
            Event placed = new JobEvent.Placed(Placement.after(job.placement(), grant), now);
            return Decision.record(placed)
                    .andSend(job.ticket().withdraw())
                    .and(new Runs(job.evolve(placed), now).offer(grant, told));
        } else if (job.isWaiting() && grant.ticket().equals(job.ticket())) {
            // Its array was altered after this was granted.
            return Decision.record(new JobEvent.Reticketed(now)).and(grant.decline());
        }
        Placement current = job.current();
        return current != null && current.grant().equals(grant) ? obey(told) : grant.decline();
    }

    private Decision obey(Directive told) {
        Directive last = job.directive();
        if (told.serial() <= last.serial() || (job.state() == JobState.STOPPING && !(last.evicts() && told.evicts()))) {
            return Decision.NOTHING;
        }
        return switch (told.action()) {
            case SUSPEND -> !last.suspends() ? Decision.record(new JobEvent.Suspended(told, now)) : Decision.NOTHING;
            case RUN -> last.suspends() ? Decision.record(new JobEvent.Continued(told, now)) : Decision.NOTHING;
            case EVICT -> Decision.record(new JobEvent.Preempted(told, now));
        };
    }

    private Decision reported(WorkloadCommand.Reported reported, Report.JobReport report) {
        Placement current = job.current();
        if (reported.isAheadOf(job.attempts()) && !job.state().isFinal()) {
            return current == null && job.spec().nodeCount() == 1 ? adopt(reported, report) : Decision.NOTHING;
        } else if (current == null || !current.isSubjectOf(reported)) {
            return reported.dismiss();
        }
        Decision decision = job.startedAt() == null && report.startedAt() != null
                ? Decision.record(new JobEvent.Started(report.startedAt()))
                : Decision.NOTHING;
        if (report.end() == null) {
            return decision;
        }
        boolean ran = report.startedAt() != null;
        String fault = report.end().hostFault();
        return decision.and(Decision.record(ending(report.end(), ran)))
                .and(current.close(ran || fault != null ? new Launch(fault) : null));
    }

    private Decision adopt(WorkloadCommand.Reported reported, Report.JobReport report) {
        Event placed = new JobEvent.Placed(reported.placement(job.ticket(), job.shape()), now);
        return Decision.record(placed)
                .andSend(job.ticket().withdraw())
                .and(new Runs(job.evolve(placed), now).reported(reported, report));
    }

    /** A job that got to its own end before a stop reached it is not run again. One that never ran always is. */
    private JobEvent ending(Report.JobEnd end, boolean ran) {
        boolean rerunnable = job.spec().rerunnable();
        boolean cutShort = end.failure() == null && (end.stopped() || !ran);
        Halt halt = job.halt();
        if (job.isBeingCancelled()) {
            return new JobEvent.Ended(Outcome.of(end, true));
        } else if (end.isLost() && rerunnable) {
            return new JobEvent.Requeued(requireNonNull(end.failure()), end.usage(), end.at());
        } else if (end.hostFault() != null && !ran && !end.isLost()) {
            return new JobEvent.LaunchFailed(end.hostFault(), end.at());
        } else if (halt != null && cutShort) {
            return halted(halt, end, ran);
        } else if (job.directive().evicts() && cutShort) {
            String why = job.directive().why();
            return rerunnable || !ran
                    ? new JobEvent.Requeued("preempted: " + why, end.usage(), end.at())
                    : new JobEvent.Ended(Outcome.failed(end, "preempted, and not rerunnable: " + why));
        }
        return endedOrRetried(Outcome.of(end, false), end);
    }

    private JobEvent endedOrRetried(Outcome outcome, Report.JobEnd end) {
        int tried = job.past().retries();
        if (outcome.state() != JobState.FAILED
                || end.isLost()
                || tried >= requireNonNullElse(job.spec().retries(), 0)) {
            return new JobEvent.Ended(outcome);
        }
        long delay = Math.min(
                LONGEST_RETRY_SECONDS, requireNonNullElse(job.spec().retryDelaySeconds(), 10L) << Math.min(tried, 20));
        return new JobEvent.Retrying(requireNonNull(outcome.reason()), end.usage(), now.plusSeconds(delay), end.at());
    }

    private JobEvent halted(Halt halt, Report.JobEnd end, boolean ran) {
        if (halt.kind() == Halt.Kind.LOST && !ran) {
            return new JobEvent.LaunchFailed(halt.why(), end.at());
        }
        boolean again = halt.kind() == Halt.Kind.REQUEUE
                || (halt.kind() == Halt.Kind.LOST && job.spec().rerunnable());
        if (again) {
            return new JobEvent.Requeued(halt.why(), end.usage(), end.at());
        }
        Outcome failed = Outcome.failed(end, halt.why());
        return halt.kind() == Halt.Kind.FAILED ? endedOrRetried(failed, end) : new JobEvent.Ended(failed);
    }

    /**
     * A job that may still be running is given up only if it can safely run twice, which none with a lease can, or if it cannot go on
     * without its other hosts. Its host kills it on its return.
     */
    private Decision hostLost(WorkloadCommand.HostLost lost) {
        Placement current = job.current();
        JobSpec spec = job.spec();
        if (current == null
                || !current.grant().equals(lost.grant())
                || !(lost.off()
                        || spec.nodeCount() > 1
                        || (spec.rerunnable() && spec.leaseUses().isEmpty()))) {
            return Decision.NOTHING;
        }
        return Decision.record(ending(Report.JobEnd.lost(now, lost.why()), true))
                .andSend(lost.grant().giveBack());
    }
}
