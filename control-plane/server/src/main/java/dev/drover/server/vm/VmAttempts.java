package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.dispatch.AttemptRules;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules for what a VM hears of the attempt that it runs as: from its slot, its host and its agent. */
record VmAttempts(Vm vm, Instant now) implements AttemptRules {
    @Override
    public @Nullable Placement current() {
        return vm.current() == null ? null : vm.placement();
    }

    @Override
    public Directive directive() {
        return vm.latest().directive();
    }

    @Override
    public boolean wants(Grant grant) {
        return vm.life().phase() == VmState.PENDING && grant.ticket().equals(vm.ticket());
    }

    @Override
    public boolean hasForgotten(WorkloadCommand.Reported reported) {
        return reported.isAheadOf(vm.life().attempts()) && !vm.life().isBeingDeleted();
    }

    /** The answer to an operation or a delete may be of an attempt that has ended. */
    @Override
    public Decision reported(WorkloadCommand.Reported reported) {
        if (reported.report() instanceof Report.VmReport) {
            return AttemptRules.super.reported(reported);
        } else if (vm.run() == null || !vm.latest().placement().isSubjectOf(reported)) {
            return Decision.NOTHING;
        } else if (reported.report() instanceof Report.Operated operated) {
            return new Operations(vm, now).finish(operated.number(), operated.failure());
        }
        return reported.report() instanceof Report.VmDeleted deleted ? deleted(deleted.at()) : Decision.NOTHING;
    }

    /** Nobody is left to answer for its operation, which would keep it from restarting. */
    @Override
    public Decision lose(WorkloadCommand.HostLost lost, Placement current) {
        if (!lost.off()) {
            return Decision.NOTHING;
        }
        String why = "lost: " + lost.why();
        Decision abandoned = new Operations(vm, now).abandon(why);
        return abandoned
                .and(new VmAttempts(vm.after(abandoned), now)
                        .end(new VmEvent.Ended(true, why, false, null, now), false))
                .andSend(lost.grant().giveBack());
    }

    @Override
    public Decision place(WorkloadCommand.Offer offer) {
        return place(new Placement(offer.grant(), vm.life().attempts() + 1), offer);
    }

    private Decision place(Placement placement, WorkloadCommand news) {
        Decision placed = Decision.record(new VmEvent.Placed(placement, now))
                .andSend(vm.ticket().withdraw());
        return placed.and(news.applyTo(new VmAttempts(vm.after(placed), now)));
    }

    @Override
    public Decision obey(Directive told) {
        Directive last = directive();
        boolean stopping = vm.life().phase() == VmState.STOPPING;
        return switch (told.action()) {
            case SUSPEND ->
                !stopping && !last.suspends() ? Decision.record(new VmEvent.Suspended(told, now)) : Decision.NOTHING;
            case RUN ->
                !stopping && last.suspends() ? Decision.record(new VmEvent.Continued(told, now)) : Decision.NOTHING;
            case EVICT ->
                !stopping || told.graceSeconds() < vm.life().wanted().graceSeconds()
                        ? Decision.record(new VmEvent.Preempted(told, now))
                        : Decision.NOTHING;
        };
    }

    @Override
    public Decision adopt(WorkloadCommand.Reported reported) {
        return vm.current() == null ? place(reported.placement(vm.ticket(), vm.shape()), reported) : Decision.NOTHING;
    }

    @Override
    public Decision follow(WorkloadCommand.Reported reported, Placement placement) {
        Report.VmReport report = (Report.VmReport) reported.report();
        Run current = vm.latest();
        boolean full = Boolean.TRUE.equals(report.diskFull());
        Decision filled = report.paused() == null || full == (current.diskFull() != null)
                ? Decision.NOTHING
                : Decision.record(new VmEvent.DatastoreFilled(full, now));
        Decision steps =
                filled.and(observe(current, report)).and(steps(current, report)).and(keepModel(report.model()));
        Report.VmEnd end = report.end();
        if (end == null) {
            return steps;
        }
        Vm last = vm.after(steps);
        boolean gaveUpDisks =
                report.cloneStartedAt() != null && report.cloneFinishedAt() == null && report.startedAt() == null;
        Event ended = new VmEvent.Ended(
                end.failed(),
                requireNonNullElse(last.latest().doubt(), end.reason()),
                gaveUpDisks || !last.latest().cloned(),
                end.usage(),
                end.at());
        Launch launch = report.startedAt() != null || end.hostFault() != null ? new Launch(end.hostFault()) : null;
        Decision over = steps.and(new VmAttempts(last, now).end(ended, end.isInterrupted()));
        return over.and(
                        last.latest().step() == Run.Step.ARRIVING
                                ? new Migration(vm.after(over), now).afterArrivalFailed(last.latest())
                                : Decision.NOTHING)
                .and(placement.close(launch));
    }

    private Decision keepModel(@Nullable MachineModel model) {
        HardwareSpec hardware = vm.spec().hardware();
        return model == null || hardware == null || hardware.isSettled()
                ? Decision.NOTHING
                : Decision.record(new VmEvent.ModelKept(model, now));
    }

    private Decision observe(Run run, Report.VmReport report) {
        Boolean paused = report.paused();
        if (paused == null
                || paused.equals(run.seenPaused())
                || report.end() != null
                || vm.life().phase() == VmState.STOPPING) {
            return Decision.NOTHING;
        } else if (run.startedAt() == null || paused == run.isPaused()) {
            return Decision.record(new VmEvent.PauseConfirmed(paused, now));
        }
        return Decision.record(paused ? new VmEvent.Paused(now) : new VmEvent.Unpaused(now));
    }

    private static Decision steps(Run run, Report.VmReport report) {
        List<Event> events = new ArrayList<>();
        if (report.cloneStartedAt() != null && run.isBefore(Run.Step.CLONING)) {
            events.add(new VmEvent.CloneStarted(report.cloneStartedAt()));
        }
        if (report.cloneFinishedAt() != null && run.isBefore(Run.Step.CLONED)) {
            events.add(new VmEvent.CloneFinished(report.datastoreId(), report.cloneFinishedAt()));
        }
        if (report.startedAt() != null && run.isBefore(Run.Step.STARTED)) {
            events.add(new VmEvent.Started(report.startedAt()));
        }
        return Decision.record(events.toArray(Event[]::new));
    }

    private Decision end(Event ended, boolean interrupted) {
        Lifecycle after = new Lifecycle(vm.evolve(ended), now);
        return Decision.record(ended)
                .and(
                        interrupted && vm.latest().isBefore(Run.Step.ARRIVING)
                                ? after.placeAgain()
                                : after.afterEnd(ended.at(), interrupted));
    }

    private Decision deleted(Instant at) {
        Operation busy = vm.underWay();
        if (vm.life().phase() != VmState.STOPPING
                || !vm.life().isBeingDeleted()
                || (busy != null && busy.isSending())) {
            return Decision.NOTHING;
        }
        return (busy == null ? Decision.NOTHING : new Operations(vm, now).finish(busy.number(), "the VM was deleted"))
                .and(Decision.record(new VmEvent.Deleted(at)))
                .and(vm.latest().placement().close(null));
    }
}
