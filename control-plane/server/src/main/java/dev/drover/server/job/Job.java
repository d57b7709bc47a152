package dev.drover.server.job;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Usage;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobState;
import dev.drover.protocol.api.JobView;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A job. It has the last word on its own lifecycle, and so on having at most one placement at a time. */
public record Job(
        String id,
        JobSpec spec,
        String owner,
        Instant submittedAt,
        JobState state,
        int ticketNumber,
        @Nullable Placement placement,
        Directive directive,
        @Nullable Instant startedAt,
        @Nullable Outcome outcome,
        Past past)
        implements State {

    /** Between TERM and KILL. */
    private static final long CANCEL_GRACE_SECONDS = 10;

    @Override
    public Decision decide(Command command, Instant now) {
        Decision decision = decideAlone(command, now);
        JobId parts = JobId.parse(id);
        if (parts.index() == null) {
            return decision;
        }
        JobState after = ((Job) decision.applyTo(this)).state;
        // A member that has only just been made is about to take the offer that follows its enrolment.
        boolean isNew = state == JobState.QUEUED && ticketNumber == Ticket.FIRST;
        boolean arrayShouldHear = after != state || (command instanceof JobCommand.Enrol && !isNew);
        return arrayShouldHear
                ? decision.andSend(
                        new Mail(Address.array(parts.number()), new JobCommand.MemberIs(parts.index(), after)))
                : decision;
    }

    private Decision decideAlone(Command command, Instant now) {
        if (command instanceof WorkloadCommand.Offer offer) {
            return offer(offer.grant(), offer.directive(), now);
        } else if (command instanceof WorkloadCommand.Reported reported
                && reported.report() instanceof Report.JobReport report) {
            return reported(reported, report, now);
        } else if (command instanceof WorkloadCommand.HostLost lost) {
            return hostLost(lost, now);
        } else if (command instanceof JobCommand.Submit) {
            return Decision.NOTHING;
        } else if (command instanceof JobCommand.Enrol enrol) {
            return enrol.cancelled() && !state.isFinal() ? cancel(now) : Decision.NOTHING;
        } else if (command instanceof JobCommand.Cancel) {
            return cancel(now);
        } else if (command instanceof JobCommand.Hold) {
            return hold(now);
        } else if (command instanceof JobCommand.Release) {
            return state == JobState.HELD ? Decision.record(new JobEvent.Released(now)) : Decision.NOTHING;
        }
        throw command.misdirected(this);
    }

    private Decision offer(Grant grant, Directive told, Instant now) {
        if (state == JobState.QUEUED && grant.ticket().equals(ticket())) {
            Event placed = new JobEvent.Placed(Placement.after(placement, grant), now);
            return Decision.record(placed)
                    .andSend(ticket().withdraw())
                    .and(evolve(placed).offer(grant, told, now));
        }
        Placement current = current();
        return current != null && current.grant().equals(grant) ? obey(told, now) : grant.decline();
    }

    private Decision obey(Directive told, Instant now) {
        if (told.serial() <= directive.serial() || isBeingCancelled()) {
            return Decision.NOTHING;
        }
        return switch (told.action()) {
            case SUSPEND ->
                !directive.suspends() ? Decision.record(new JobEvent.Suspended(told, now)) : Decision.NOTHING;
            case RUN -> directive.suspends() ? Decision.record(new JobEvent.Continued(told, now)) : Decision.NOTHING;
            case EVICT -> Decision.record(new JobEvent.Preempted(told, now));
        };
    }

    private boolean isBeingCancelled() {
        return state == JobState.STOPPING && !directive.evicts();
    }

    private Decision reported(WorkloadCommand.Reported reported, Report.JobReport report, Instant now) {
        Placement current = current();
        if (reported.isAheadOf(placement == null ? 0 : placement.number()) && !state.isFinal()) {
            return current == null ? adopt(reported, report, now) : Decision.NOTHING;
        }
        if (current == null || !current.isSubjectOf(reported)) {
            return reported.dismiss();
        }
        Decision decision = startedAt == null && report.startedAt() != null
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

    private Decision adopt(WorkloadCommand.Reported reported, Report.JobReport report, Instant now) {
        Event placed = new JobEvent.Placed(reported.placement(ticket(), shape()), now);
        return Decision.record(placed)
                .andSend(ticket().withdraw())
                .and(evolve(placed).reported(reported, report, now));
    }

    /** A job that got to its own end before a preemption reached it is not run again. One that never ran always is. */
    private JobEvent ending(Report.JobEnd end, boolean ran) {
        if (end.isLost() && spec.rerunnable() && !isBeingCancelled()) {
            return new JobEvent.Requeued(requireNonNull(end.failure()), end.usage(), end.at());
        }
        if (end.hostFault() != null && !ran && !end.isLost() && !isBeingCancelled()) {
            return new JobEvent.LaunchFailed(end.hostFault(), end.at());
        }
        boolean cutShort = directive.evicts() && end.failure() == null && (end.stopped() || !ran);
        if (!cutShort) {
            return new JobEvent.Ended(Outcome.of(end, isBeingCancelled()));
        }
        return spec.rerunnable() || !ran
                ? new JobEvent.Requeued("preempted: " + directive.why(), end.usage(), end.at())
                : new JobEvent.Ended(Outcome.preempted(end, directive.why()));
    }

    /** A job that may still be running is given up only if it can safely run twice. Its host kills it on its return. */
    private Decision hostLost(WorkloadCommand.HostLost lost, Instant now) {
        Placement current = current();
        if (current == null || !current.grant().equals(lost.grant()) || !(lost.off() || spec.rerunnable())) {
            return Decision.NOTHING;
        }
        return Decision.record(ending(Report.JobEnd.lost(now, lost.why()), true))
                .andSend(lost.grant().giveBack());
    }

    private Decision cancel(Instant now) {
        return switch (state) {
            case QUEUED, HELD ->
                Decision.record(new JobEvent.CancelRequested(now), new JobEvent.Ended(Outcome.cancelledUnstarted(now)))
                        .andSend(ticket().withdraw());
            case STARTING, RUNNING, SUSPENDED -> Decision.record(new JobEvent.CancelRequested(now));
            case STOPPING -> isBeingCancelled() ? Decision.NOTHING : Decision.record(new JobEvent.CancelRequested(now));
            case CANCELLED -> Decision.NOTHING;
            case SUCCEEDED, FAILED -> alreadyEnded(id, state);
        };
    }

    private Decision hold(Instant now) {
        return switch (state) {
            case QUEUED -> Decision.record(new JobEvent.Held(now)).andSend(ticket().withdraw());
            case HELD -> Decision.NOTHING;
            case STARTING, RUNNING, SUSPENDED, STOPPING ->
                Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Job " + id + " is " + state + ", and only a queued job can be held.",
                        "Cancel it if it must not go on.");
            case SUCCEEDED, FAILED, CANCELLED -> alreadyEnded(id, state);
        };
    }

    static Decision alreadyEnded(String id, JobState state) {
        return Decision.refuse(
                Refusal.Code.WRONG_STATE,
                "Job " + id + " has already ended (" + state + ").",
                "There is nothing left to do to it.");
    }

    @Override
    public List<Debt> debts() {
        return switch (state) {
            case QUEUED -> List.of(Debt.toScheduler(new SchedulerCommand.Demand(ticket(), shape(), submittedAt)));
            case STARTING -> List.of(Debt.pressing(order(attempt -> new Order.StartJob(attempt, owner, spec))));
            case RUNNING, SUSPENDED -> List.of(directive.upkeep(requireNonNull(placement)));
            case STOPPING ->
                List.of(Debt.pressing(order(attempt -> new Order.Stop(
                        attempt, directive.evicts() ? directive.graceSeconds() : CANCEL_GRACE_SECONDS))));
            case HELD, SUCCEEDED, FAILED, CANCELLED -> List.of();
        };
    }

    private Mail order(Function<Attempt, Order> order) {
        return requireNonNull(placement).order(order);
    }

    /** The placement that holds a slot now. */
    public @Nullable Placement current() {
        return switch (state) {
            case STARTING, RUNNING, SUSPENDED, STOPPING -> placement;
            case QUEUED, HELD, SUCCEEDED, FAILED, CANCELLED -> null;
        };
    }

    private Ticket ticket() {
        return new Ticket(Workload.job(id), ticketNumber);
    }

    public Shape shape() {
        return Shape.ofJob(spec, owner);
    }

    @Override
    public Job evolve(Event event) {
        return ((JobEvent.Change) event).evolve(this);
    }

    Job in(JobState next) {
        return with(next, placement, startedAt, outcome);
    }

    Job with(JobState next, @Nullable Placement placed, @Nullable Instant started, @Nullable Outcome ended) {
        return new Job(id, spec, owner, submittedAt, next, ticketNumber, placed, directive, started, ended, past);
    }

    Job directed(JobState next, Directive told) {
        return new Job(id, spec, owner, submittedAt, next, ticketNumber, placement, told, startedAt, outcome, past);
    }

    Job queuedAgain(Past earlier) {
        return new Job(
                id,
                spec,
                owner,
                submittedAt,
                JobState.QUEUED,
                ticketNumber + 1,
                placement,
                Directive.NONE,
                null,
                null,
                earlier);
    }

    @Override
    public Summary summary() {
        return new Summary(
                "job", id, spec.name(), state.toString(), placement == null ? null : placement.host(), reason());
    }

    private @Nullable String reason() {
        return switch (state) {
            case SUSPENDED -> directive.why();
            case STOPPING -> isBeingCancelled() ? "being cancelled" : "being preempted: " + directive.why();
            case SUCCEEDED, FAILED, CANCELLED -> requireNonNull(outcome).reason();
            case HELD ->
                past.isHopeless()
                        ? "hosts have failed to launch it " + past.failedLaunches()
                                + " times; see its events, and release it"
                        : null;
            case QUEUED, STARTING, RUNNING -> null;
        };
    }

    /**
     * Joins the job with what is not journalled.
     *
     * @param circumstance why it waits, or why its state may be out of date
     */
    public JobView view(@Nullable String circumstance, @Nullable Usage soFar) {
        Placement shown = state == JobState.QUEUED || state == JobState.HELD ? null : placement;
        return new JobView(
                id,
                spec,
                owner,
                state,
                Summary.reason(reason(), circumstance),
                placement == null ? 0 : placement.number(),
                shown == null ? null : shown.host(),
                shown == null ? null : shown.grant().slotAddress().id(),
                outcome == null ? null : outcome.exitCode(),
                outcome == null ? null : outcome.signal(),
                Usage.sum(past.usage(), outcome == null ? soFar : outcome.usage()),
                submittedAt,
                startedAt,
                outcome == null ? null : outcome.at(),
                null);
    }
}
