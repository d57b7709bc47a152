package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Durations;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rules for a migration that is under way. The target's slot is claimed first. Once the source has been told to send, no deadline
 * or guess decides where the guest is: the target is given up only on the source's word, and without that it is asked.
 */
record Migration(Vm vm, Instant now) {
    /** For the scheduler to find a target, and again for that to listen. */
    static final Duration PATIENCE = Duration.ofMinutes(1);

    /** A target that gets disks fetches their images before it listens. */
    private static final Duration PATIENCE_WITH_DISKS = Duration.ofHours(6);

    /** Empty for news that is no business of a migration. */
    Optional<Decision> hear(WorkloadCommand news) {
        if (news instanceof WorkloadCommand.Reported reported
                && reported.report() instanceof Report.DisksDropped dropped) {
            return Optional.of(Decision.record(vm.oldCopies().stream()
                    .filter(copy -> copy.operation() == dropped.operation()
                            && copy.placement().isSubjectOf(reported))
                    .map(copy -> new OperationEvent.OldCopyDropped(copy, now))
                    .toArray(Event[]::new)));
        }
        Optional<Placement> leftover = vm.leftovers().stream()
                .filter(placement -> placement.isConcernedBy(news))
                .findFirst();
        Operation busy = vm.underWay();
        if (leftover.isPresent()) {
            return leftover.map(placement -> ofLeftover(news, placement));
        } else if (busy == null || busy.move() == null) {
            return Optional.empty();
        }
        Placement target = busy.target();
        if (target == null) {
            return news instanceof WorkloadCommand.Offer offer
                            && offer.grant().ticket().equals(vm.ticket())
                    ? Optional.of(claim(offer.grant()))
                    : Optional.empty();
        } else if (target.isConcernedBy(news)) {
            return Optional.of(busy.isSending() ? ofTargetWhileSending(news) : ofTarget(news));
        }
        return busy.isSending()
                        && !busy.movesStoppedVm()
                        && vm.latest().placement().isConcernedBy(news)
                ? ofSource(news)
                : Optional.empty();
    }

    private Decision claim(Grant grant) {
        return Decision.record(new OperationEvent.TargetClaimed(
                        new Placement(grant, vm.life().attempts() + 1), now.plus(patienceForTarget()), now))
                .andSend(vm.ticket().withdraw());
    }

    private Decision ofTarget(WorkloadCommand news) {
        Report.VmReport report = reportIn(news);
        if (news instanceof WorkloadCommand.HostLost) {
            return thenAgain(fail("its target is not up"), news);
        } else if (report != null && report.end() != null) {
            return thenAgain(fail(report.end().reason()), news);
        }
        return report == null || report.endpoint() == null
                ? Decision.NOTHING
                : Decision.record(new OperationEvent.MigrationStarted(report.endpoint(), now));
    }

    /** A target runs its copy only once the source has none. */
    private Decision ofTargetWhileSending(WorkloadCommand news) {
        Report.VmReport report = reportIn(news);
        return report == null || report.startedAt() == null
                ? Decision.NOTHING
                : thenAgain(
                        migrated(null, null)
                                .andSend(vm.latest().placement().grant().giveBack()),
                        news);
    }

    private Optional<Decision> ofSource(WorkloadCommand news) {
        Report.VmReport report = reportIn(news);
        Report.VmEnd end = report == null ? null : report.end();
        if (news instanceof WorkloadCommand.HostLost lost && lost.off()) {
            return Optional.of(
                    migrated("lost: " + lost.why(), null).andSend(lost.grant().giveBack()));
        } else if (end != null
                && (end.departed() || (end.failed() && vm.latestOperation().destination() == null))) {
            return Optional.of(migrated(end.departed() ? null : end.reason(), end.usage())
                    .and(vm.latest().placement().close(Launch.SOUND)));
        }
        boolean saysOnlyThatItIsDone = news instanceof WorkloadCommand.Reported reported
                && reported.report() instanceof Report.Operated operated
                && operated.failure() == null;
        return saysOnlyThatItIsDone ? Optional.of(Decision.NOTHING) : Optional.empty();
    }

    private Decision ofLeftover(WorkloadCommand news, Placement leftover) {
        boolean empty = news instanceof WorkloadCommand.Reported reported
                ? reported.report().hasEnded()
                : news instanceof WorkloadCommand.HostLost lost && lost.off();
        return empty
                ? Decision.record(new OperationEvent.TargetCleared(leftover.number(), now))
                        .and(leftover.close(null))
                : Decision.NOTHING;
    }

    Decision atAlarm() {
        if (vm.underWay() == null || !Deadlines.hasPassed(vm.alarm(), now)) {
            return Decision.NOTHING;
        }
        return fail(
                vm.latestOperation().target() == null
                        ? "no host could take it within " + Durations.format(PATIENCE)
                        : "its target did not answer within " + Durations.format(patienceForTarget()));
    }

    private Duration patienceForTarget() {
        return vm.latestOperation().destination() == null ? PATIENCE : PATIENCE_WITH_DISKS;
    }

    /** A user's start goes before a move of its disks that has not found a host. */
    Decision giveWay() {
        Operation busy = vm.underWay();
        return busy != null && busy.movesStoppedVm() && busy.target() == null
                ? fail("the VM was started")
                : Decision.NOTHING;
    }

    /** For an attempt that has just ended where it was to arrive. */
    Decision afterArrivalFailed(Run arriving) {
        return vm.oldCopies().stream()
                .filter(copy -> arriving.doubt() != null
                        && copy.kept()
                        && copy.operation() == vm.latestOperation().number())
                .findFirst()
                .map(source -> Decision.record(new OperationEvent.DisksReturned(source, now)))
                .orElse(Decision.NOTHING);
    }

    /** Ends a migration that the VM's own run has overtaken. */
    Decision settle() {
        Operation busy = vm.underWay();
        if (busy == null || !busy.isMigration()) {
            return Decision.NOTHING;
        } else if (busy.movesStoppedVm()) {
            return vm.life().isAtRest()
                    ? Decision.NOTHING
                    : fail(requireNonNullElse(vm.life().reason(), "the VM is not stopped"));
        } else if (busy.move() == null && vm.latest().startedAt() != null) {
            return new Operations(vm, now).finish(busy.number(), null);
        }
        boolean calledOff =
                busy.move() != null && !busy.isSending() && vm.life().phase() != VmState.RUNNING;
        return calledOff || vm.current() == null
                ? fail(requireNonNullElse(vm.life().reason(), "the VM has ended"))
                : Decision.NOTHING;
    }

    private Decision migrated(@Nullable String doubt, @Nullable Usage usage) {
        return Decision.record(new OperationEvent.Migrated(doubt, usage, now));
    }

    private Decision fail(String why) {
        return new Operations(vm, now)
                .finish(vm.latestOperation().number(), why)
                .andSend(vm.ticket().withdraw());
    }

    private Decision thenAgain(Decision first, WorkloadCommand news) {
        return first.and(vm.after(first).decide(news, now));
    }

    private static Report.@Nullable VmReport reportIn(WorkloadCommand news) {
        return news instanceof WorkloadCommand.Reported reported && reported.report() instanceof Report.VmReport report
                ? report
                : null;
    }
}
