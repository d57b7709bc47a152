package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.VmSpec;
import dev.drover.protocol.api.VmState;
import dev.drover.protocol.api.VmView;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A VM. It has the last word on its own lifecycle, and so on having at most one placement at a time. */
public record Vm(
        String id,
        VmSpec spec,
        List<ImageView> images,
        String owner,
        Instant createdAt,
        VmState state,
        @Nullable String reason,
        Wish wish,
        int ticketNumber,
        @Nullable Run run)
        implements State {

    @Override
    public Decision decide(Command command, Instant now) {
        if (command instanceof WorkloadCommand.Offer offer) {
            return offer(offer.grant(), offer.directive(), now);
        } else if (command instanceof WorkloadCommand.Reported reported
                && reported.report() instanceof Report.VmReport report) {
            return reported(reported, report, now);
        } else if (command instanceof WorkloadCommand.Reported reported
                && reported.report() instanceof Report.VmDeleted deleted) {
            return deleted(reported, deleted.at());
        } else if (command instanceof WorkloadCommand.HostLost lost) {
            Run current = current();
            return lost.off() && current != null && current.placement().grant().equals(lost.grant())
                    ? Decision.record(new VmEvent.Ended(true, "lost: " + lost.why(), now))
                            .andSend(lost.grant().giveBack())
                    : Decision.NOTHING;
        } else if (command instanceof VmCommand.Create) {
            return Decision.NOTHING;
        } else if (command instanceof VmCommand.Start) {
            return start(now);
        } else if (command instanceof VmCommand.Stop stop) {
            return stop(stop.graceSeconds(), now);
        } else if (command instanceof VmCommand.Delete) {
            return delete(now);
        }
        throw command.misdirected(this);
    }

    private Decision offer(Grant grant, Directive told, Instant now) {
        if (state == VmState.PENDING && grant.ticket().equals(ticket())) {
            Event placed = new VmEvent.Placed(Placement.after(placement(), grant), now);
            return Decision.record(placed)
                    .andSend(ticket().withdraw())
                    .and(evolve(placed).offer(grant, told, now));
        }
        Run current = current();
        return current != null && current.placement().grant().equals(grant)
                ? obey(current.directive(), told, now)
                : grant.decline();
    }

    private Decision obey(Directive last, Directive told, Instant now) {
        if (told.serial() <= last.serial()) {
            return Decision.NOTHING;
        }
        return switch (told.action()) {
            case SUSPEND ->
                state != VmState.STOPPING && !last.suspends()
                        ? Decision.record(new VmEvent.Suspended(told, now))
                        : Decision.NOTHING;
            case RUN ->
                state != VmState.STOPPING && last.suspends()
                        ? Decision.record(new VmEvent.Continued(told, now))
                        : Decision.NOTHING;
            case EVICT ->
                state != VmState.STOPPING || told.graceSeconds() < wish.graceSeconds()
                        ? Decision.record(new VmEvent.Preempted(told, now))
                        : Decision.NOTHING;
        };
    }

    private Decision reported(WorkloadCommand.Reported reported, Report.VmReport report, Instant now) {
        Run current = current();
        Report.VmEnd end = report.end();
        if (reported.isAheadOf(placement()) && wish.goal() != Wish.Goal.DELETE) {
            Event placed = new VmEvent.Placed(reported.placement(ticket(), shape()), now);
            return current != null
                    ? Decision.NOTHING
                    : Decision.record(placed)
                            .andSend(ticket().withdraw())
                            .and(evolve(placed).reported(reported, report, now));
        }
        if (current == null || !current.placement().isSubjectOf(reported)) {
            return reported.dismiss();
        }
        List<Event> events = new ArrayList<>();
        if (report.cloneStartedAt() != null && current.isBefore(Run.Step.CLONING)) {
            events.add(new VmEvent.CloneStarted(report.cloneStartedAt()));
        }
        if (report.cloneFinishedAt() != null && current.isBefore(Run.Step.CLONED)) {
            events.add(new VmEvent.CloneFinished(report.cloneFinishedAt()));
        }
        if (report.startedAt() != null && current.isBefore(Run.Step.STARTED)) {
            events.add(new VmEvent.Started(report.startedAt()));
        }
        Decision steps = Decision.record(events.toArray(Event[]::new));
        return end == null
                ? steps
                : steps.and(Decision.record(new VmEvent.Ended(end.failed(), end.reason(), end.at())))
                        .and(current.placement()
                                .close(
                                        report.startedAt() != null
                                                ? Launch.SOUND
                                                : end.failed() ? new Launch("a VM could not be started") : null));
    }

    private Decision deleted(WorkloadCommand.Reported reported, Instant at) {
        boolean awaited = state == VmState.STOPPING && wish.goal() == Wish.Goal.DELETE;
        return awaited && run != null && run.placement().isSubjectOf(reported)
                ? Decision.record(new VmEvent.Deleted(at)).and(run.placement().close(null))
                : Decision.NOTHING;
    }

    private Decision start(Instant now) {
        return switch (state) {
            case STOPPED, FAILED -> Decision.record(new VmEvent.StartRequested(now));
            case PENDING, PREPARING, STARTING, RUNNING, SUSPENDED -> Decision.NOTHING;
            case STOPPING, DELETED ->
                wish.goal() == Wish.Goal.DELETE
                        ? gone()
                        : Decision.refuse(
                                Refusal.Code.WRONG_STATE,
                                "VM " + id + " is still stopping.",
                                "Start it once it has stopped.");
        };
    }

    private Decision stop(long graceSeconds, Instant now) {
        Decision requested = Decision.record(new VmEvent.StopRequested(graceSeconds, now));
        return switch (state) {
            case PENDING ->
                requested
                        .and(Decision.record(new VmEvent.Ended(false, "stopped before it was placed", now)))
                        .andSend(ticket().withdraw());
            case PREPARING, STARTING, RUNNING, SUSPENDED -> requested;
            case STOPPING -> graceSeconds < wish.graceSeconds() ? requested : Decision.NOTHING;
            case STOPPED, FAILED -> Decision.NOTHING;
            case DELETED -> gone();
        };
    }

    /** A VM that was ever placed is deleted only once its host says that the disks are gone. */
    private Decision delete(Instant now) {
        if (wish.goal() == Wish.Goal.DELETE) {
            return Decision.NOTHING;
        }
        Decision requested = Decision.record(new VmEvent.DeleteRequested(now)).andSend(ticket().withdraw());
        return run == null ? requested.and(Decision.record(new VmEvent.Deleted(now))) : requested;
    }

    private Decision gone() {
        return Decision.refuse(Refusal.Code.WRONG_STATE, "VM " + id + " has been deleted.", "Create a new one.");
    }

    @Override
    public List<Debt> debts() {
        return switch (state) {
            case PENDING -> List.of(Debt.toScheduler(new SchedulerCommand.Demand(ticket(), shape(), createdAt)));
            case PREPARING, STARTING ->
                List.of(Debt.pressing(order(attempt -> new Order.StartVm(
                        attempt, spec, images, requireNonNull(run).cloned()))));
            case RUNNING, SUSPENDED -> List.of(requireNonNull(run).directive().upkeep(run.placement()));
            case STOPPING ->
                List.of(Debt.pressing(order(attempt -> wish.goal() == Wish.Goal.DELETE
                        ? new Order.DeleteVm(attempt)
                        : new Order.Stop(attempt, wish.graceSeconds()))));
            case STOPPED, FAILED, DELETED -> List.of();
        };
    }

    private Mail order(Function<Attempt, Order> order) {
        return requireNonNull(placement()).order(order);
    }

    /** The run that holds a slot now. */
    public @Nullable Run current() {
        return run != null && run.isBefore(Run.Step.ENDED) ? run : null;
    }

    public @Nullable Placement placement() {
        return run == null ? null : run.placement();
    }

    private @Nullable String host() {
        return run == null ? null : run.placement().host();
    }

    private Ticket ticket() {
        return new Ticket(Workload.vm(id), ticketNumber);
    }

    /** Once placed, a VM is pinned to the host that has its disks. */
    public Shape shape() {
        return new Shape(Workload.Kind.VM, spec.needs(), owner, false, host());
    }

    @Override
    public Vm evolve(Event event) {
        return ((VmEvent.Change) event).evolve(this);
    }

    /** A step that is reported after a stop was asked for leaves the VM stopping. */
    Vm advanced(VmState next, Run further) {
        return with(state == VmState.STOPPING ? state : next, reason, wish, further);
    }

    Vm directed(VmState next, @Nullable String why, Wish asked, Directive told) {
        return with(next, why, asked, requireNonNull(run).directed(told));
    }

    Vm wanted() {
        return with(state, null, Wish.RUN, run);
    }

    Vm stopping(Wish asked, String why) {
        return with(VmState.STOPPING, why, asked, run);
    }

    Vm ended(VmState next, @Nullable String why) {
        return with(next, why, wish, run == null ? null : run.reached(Run.Step.ENDED));
    }

    Vm queuedAgain() {
        return new Vm(id, spec, images, owner, createdAt, VmState.PENDING, null, Wish.RUN, ticketNumber + 1, run);
    }

    private Vm with(VmState next, @Nullable String why, Wish asked, @Nullable Run latest) {
        return new Vm(id, spec, images, owner, createdAt, next, why, asked, ticketNumber, latest);
    }

    @Override
    public Summary summary() {
        return new Summary("vm", id, spec.name(), state.toString(), host(), reason);
    }

    /** The circumstance is not journalled: why it waits, or why its state may be out of date. */
    public VmView view(@Nullable String circumstance) {
        Run current = current();
        return new VmView(
                id,
                spec,
                owner,
                state,
                Summary.reason(reason, circumstance),
                run == null ? 0 : run.placement().number(),
                host(),
                current == null
                        ? null
                        : current.placement().grant().slotAddress().id(),
                createdAt,
                current == null ? null : current.startedAt());
    }
}
