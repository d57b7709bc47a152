package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.Step;
import dev.drover.server.dispatch.AttemptRules;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rules for what a job hears of its attempt on its first host: from the slot, the host and the agent. */
record JobAttempts(Job job, Instant now) implements AttemptRules {
    private static final long LONGEST_RETRY_SECONDS = 86_400;
    private static final String STOPPED_UNASKED = "stopped by a request that the database has since lost";

    @Override
    public @Nullable Placement current() {
        return job.current();
    }

    @Override
    public Directive directive() {
        return job.directive();
    }

    @Override
    public boolean wants(Grant grant) {
        return job.wants(grant);
    }

    @Override
    public boolean hasForgotten(WorkloadCommand.Reported reported) {
        return reported.isAheadOf(job.attempts()) && !job.state().isFinal();
    }

    @Override
    public Decision place(WorkloadCommand.Offer offer) {
        Event placed = new JobEvent.Placed(Placement.after(job.placement(), offer.grant()), now);
        return Decision.record(placed)
                .andSend(job.ticket().withdraw())
                .and(new JobAttempts(job.evolve(placed), now).offer(offer));
    }

    @Override
    public Decision decline(Grant grant) {
        boolean arrayWasAltered = job.isWaiting() && grant.ticket().equals(job.ticket());
        return (arrayWasAltered ? Decision.record(new JobEvent.Reticketed(now)) : Decision.NOTHING)
                .and(grant.decline());
    }

    @Override
    public Decision obey(Directive told) {
        Directive last = job.directive();
        if (job.state() == JobState.STOPPING && !(last.evicts() && told.evicts())) {
            return Decision.NOTHING;
        }
        return switch (told.action()) {
            case SUSPEND, RUN ->
                told.suspends() != last.suspends()
                        ? Decision.record(new JobEvent.SuspensionChanged(told, now))
                        : Decision.NOTHING;
            case EVICT -> Decision.record(new JobEvent.Preempted(told, now));
        };
    }

    @Override
    public Decision follow(WorkloadCommand.Reported reported, Placement current) {
        Report.JobReport report = (Report.JobReport) reported.report();
        Decision decision = job.startedAt() == null && report.startedAt() != null
                ? Decision.record(new JobEvent.Started(report.startedAt(), report.suspended()))
                        .andSend(job.past().failedStarts().stream()
                                .map(start -> start.blameHost(job))
                                .toArray(Mail[]::new))
                : Decision.NOTHING;
        decision = decision.and(newsOfSteps(report));
        if (report.end() == null) {
            return decision.and(observe(report));
        }
        boolean ran = report.startedAt() != null;
        String fault = report.end().hostFault();
        Decision ended = decision.and(FailedStart.heard(job, current.host(), report.end(), now))
                .and(Decision.record(ending(report.end(), ran)));
        // The request may have been a cancel.
        boolean doubtful = isStoppedUnasked(report.end()) && ((Job) ended.applyTo(job)).state() == JobState.QUEUED;
        boolean heldAtExit = ended.events().stream().anyMatch(JobEvent.Retrying.class::isInstance)
                && new ExitRules(job, report.end()).holds();
        return ended.and(doubtful ? held(STOPPED_UNASKED) : Decision.NOTHING)
                .and(
                        heldAtExit
                                ? Decision.record(new JobEvent.HeldAtExit(
                                        "its onExitHold was true at exit status "
                                                + report.end().exitCode() + "; release it to run it again",
                                        now))
                                : Decision.NOTHING)
                .and(current.close(ran || fault != null ? new Launch(fault) : null));
    }

    /** A report can be overtaken, so a step only ever goes from unknown to running to ended. */
    private Decision newsOfSteps(Report.JobReport report) {
        if (report.steps() == null) {
            return Decision.NOTHING;
        }
        Map<Integer, Step> known = new HashMap<>();
        requireNonNullElse(job.steps(), List.<Step>of()).forEach(step -> known.put(step.number(), step));
        List<Step> news = report.steps().stream()
                .filter(step -> step.number() >= 0 && step.number() < Step.MOST_KEPT)
                .filter(step -> !known.containsKey(step.number())
                        || (known.get(step.number()).finishedAt() == null && step.finishedAt() != null))
                .toList();
        return news.isEmpty() ? Decision.NOTHING : Decision.record(new JobEvent.StepsChanged(news, now));
    }

    /** No host has what it needs, so the mistake is its own. */
    Decision giveUp(Ticket ticket) {
        List<FailedStart> starts = job.past().failedStarts();
        if (!job.isWaiting() || !ticket.equals(job.ticket()) || starts.isEmpty()) {
            return Decision.send(ticket.withdraw());
        }
        Report.JobEnd end = starts.get(starts.size() - 1).asEnd(now);
        return Decision.record(endedOrRetried(Outcome.of(end, false), end)).andSend(ticket.withdraw());
    }

    private boolean isStoppedUnasked(Report.JobEnd end) {
        return end.stopped() && end.failure() == null && job.state() != JobState.STOPPING;
    }

    private Decision held(String why) {
        return Decision.record(new JobEvent.HeldAfterRestore(why + "; cancel it, or release it to run it again", now));
    }

    /** A supervisor that does not say is taken to have obeyed. */
    private Decision observe(Report.JobReport report) {
        boolean suspended = requireNonNullElse(report.suspended(), job.shouldSuspend());
        if (report.startedAt() == null || job.state() != (suspended ? JobState.RUNNING : JobState.SUSPENDED)) {
            return Decision.NOTHING;
        }
        return Decision.record(
                suspended
                        ? new JobEvent.Suspended(job.directive(), now)
                        : new JobEvent.Continued(job.directive(), now));
    }

    /** The attempt began after the backup that the database came from, so any that the job knows of is over. */
    @Override
    public Decision adopt(WorkloadCommand.Reported reported) {
        Placement current = job.current();
        if (current != null) {
            Decision over = Decision.record(superseded(job)).and(current.close(null));
            return job.isBeingCancelled()
                    ? reported.dismiss()
                    : over.and(new JobAttempts((Job) over.applyTo(job), now).adopt(reported));
        } else if (!job.spec().mayHaveSeveralHosts()) {
            return placeAsReported(reported);
        }
        return (job.state() == JobState.HELD
                        ? Decision.NOTHING
                        : held("it was started in the time that the database has lost")
                                .andSend(job.ticket().withdraw()))
                .and(reported.ofUnknownWork());
    }

    /** Hosts report in any order, so the attempts before this one may never be heard of. */
    private Decision placeAsReported(WorkloadCommand.Reported reported) {
        Decision skipped = Decision.NOTHING;
        Job after = job;
        for (int number = job.attempts() + 1;
                number < reported.report().attempt().number() && hasRetriesLeft(after);
                number++) {
            Event over = superseded(after);
            skipped = skipped.and(Decision.record(over));
            after = after.evolve(over);
        }
        Event placed = new JobEvent.Placed(reported.placement(job.ticket(), job.shape()), now);
        return skipped.and(Decision.record(placed))
                .andSend(job.ticket().withdraw())
                .and(new JobAttempts(after.evolve(placed), now).reported(reported));
    }

    /** An attempt whose end is not known is taken to have used a retry, so that the job never runs more often than asked. */
    private JobEvent superseded(Job before) {
        String why = "a later attempt was found after a restore";
        return hasRetriesLeft(before)
                ? new JobEvent.Retrying(why, null, now, now)
                : new JobEvent.Requeued(why, null, now);
    }

    private long retryDelaySeconds() {
        return requireNonNullElse(job.spec().retryDelaySeconds(), 10L);
    }

    private static boolean hasRetriesLeft(Job job) {
        return job.past().retries() < requireNonNullElse(job.spec().retries(), 0);
    }

    /** A cancel or a requeue that was acknowledged stands, however the job ended. A job that never ran is always run again. */
    private JobEvent ending(Report.JobEnd end, boolean ran) {
        boolean cutShort = end.failure() == null && (end.stopped() || !ran);
        StopReason halt = job.halt();
        String tryAgain = FailedStart.whyTryAgain(job, end);
        if (job.isBeingCancelled()) {
            return new JobEvent.Ended(Outcome.of(end, true));
        } else if (halt != null && halt.kind() == StopReason.Kind.REQUEUE) {
            return new JobEvent.Requeued(halt.why(), end.usage(), end.at());
        } else if (end.isInterrupted()) {
            // A host that has lost an attempt cannot say that it never ran.
            return interrupted(requireNonNull(end.failure()), end, ran || end.isLost());
        } else if (end.hostFault() != null && !ran) {
            return new JobEvent.LaunchFailed(end.hostFault(), end.at());
        } else if (tryAgain != null) {
            // One that waits for a busy host is tried here again and again, and must not be held for that.
            return requireNonNull(end.missing()).certain()
                    ? new JobEvent.LaunchFailed(tryAgain, end.at())
                    : new JobEvent.Requeued(tryAgain, null, end.at());
        } else if (halt != null && halt.kind() == StopReason.Kind.LOST) {
            return ran ? interrupted(halt.why(), end, true) : new JobEvent.LaunchFailed(halt.why(), end.at());
        } else if (halt != null && cutShort) {
            return endedOrRetried(Outcome.failed(end, halt.why()), end);
        } else if (job.directive().evicts() && cutShort) {
            String why = job.directive().why();
            return job.spec().rerunnable() || !ran
                    ? new JobEvent.Requeued("preempted: " + why, end.usage(), end.at())
                    : new JobEvent.Ended(Outcome.failed(end, "preempted, and not rerunnable: " + why));
        } else if (end.stopped() && end.failure() == null) {
            return interrupted(Report.JobEnd.interruption(STOPPED_UNASKED), end, ran);
        }
        return endedOrRetried(Outcome.of(end, false), end);
    }

    private JobEvent interrupted(String why, Report.JobEnd end, boolean ran) {
        return job.spec().rerunnable() || !ran
                ? new JobEvent.Requeued(why, end.usage(), end.at())
                : endedOrRetried(Outcome.interrupted(end, why), end);
    }

    private JobEvent endedOrRetried(Outcome outcome, Report.JobEnd end) {
        ExitRules rules = new ExitRules(job, end);
        boolean ownEnd = outcome.exitCode() != null && !end.stopped();
        Boolean removes = ownEnd ? rules.removes() : null;
        if (ownEnd && rules.holds()) {
            return new JobEvent.Retrying(
                    requireNonNullElse(outcome.reason(), "exited with status 0"), end.usage(), now, end.at());
        } else if (Boolean.FALSE.equals(removes) && job.spec().retries() == null) {
            return new JobEvent.Retrying(
                    "its onExitRemove was false", end.usage(), now.plusSeconds(retryDelaySeconds()), end.at());
        } else if (outcome.state() != JobState.FAILED || !hasRetriesLeft(job) || Boolean.TRUE.equals(removes)) {
            return new JobEvent.Ended(outcome);
        }
        int tried = job.past().retries();
        long delay = Math.min(LONGEST_RETRY_SECONDS, retryDelaySeconds() << Math.min(tried, 20));
        return new JobEvent.Retrying(requireNonNull(outcome.reason()), end.usage(), now.plusSeconds(delay), end.at());
    }

    /**
     * Silence is not death: a job that may still be running keeps its state, unless two copies were accepted. One on several
     * hosts cannot go on, so it is given up, but does not run again until the silent host is known to be empty.
     */
    @Override
    public Decision lose(WorkloadCommand.HostLost lost, Placement current) {
        if (!(lost.off() || job.hasSeveralHosts() || job.spec().mayRunTwiceAtOnce())) {
            return Decision.NOTHING;
        }
        Decision ended = Decision.record(ending(Report.JobEnd.lost(now, lost.why()), true));
        return !lost.off() && ((Job) ended.applyTo(job)).mustOutwaitSilence()
                ? ended.and(Decision.record(new JobEvent.LeftBehind(current, now)))
                : ended.andSend(lost.grant().giveBack());
    }
}
