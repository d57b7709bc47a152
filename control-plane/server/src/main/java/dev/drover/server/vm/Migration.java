package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Durations;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rules for a live migration. The target's slot is claimed first. Once the source has been told to send, no deadline
 * or guess decides where the guest is: the target is given up only on the source's word, and without that it is asked.
 */
record Migration(Vm vm, Instant now) {
    /** For the scheduler to find a target, and again for that to listen. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static final Duration BETWEEN_EVACUATIONS = Duration.ofSeconds(20);
    private static final int MOST_LEFTOVERS = 4;

    Decision request(@Nullable String host) {
        Operation busy = vm.underWay();
        if (vm.state() == VmState.MIGRATING
                && (host == null || host.equals(vm.latestOperation().subject()))) {
            return Decision.NOTHING;
        } else if (vm.life().phase() != VmState.RUNNING || busy != null) {
            return vm.refuse("Only a VM that has started can migrate.");
        } else if (vm.spec().sharedDatastore() == null) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "VM " + vm.id() + " is pinned to " + source() + ", as its disks are in the datastore '"
                            + VmSpec.LOCAL + "'.",
                    "Stop it, use drover vm save-disk, and create a VM from that image in a shared datastore.");
        } else if (source().equals(host)) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "VM " + vm.id() + " is already on " + host + ".",
                    "Name another host, or none.");
        } else if (vm.leftovers().size() >= MOST_LEFTOVERS) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "The targets of its last " + MOST_LEFTOVERS + " migrations have not answered.",
                    "Bring those hosts back, or declare them off.");
        }
        return begin(host, Stream.empty(), host == null ? "to any host" : "to " + host);
    }

    /** A drain asks again and again. After a failure it waits a little, and tries another target. */
    Decision evacuate(Grant grant, String why) {
        if (vm.current() == null
                || !vm.latest().placement().grant().equals(grant)
                || request(null).events().isEmpty()) {
            return Decision.NOTHING;
        }
        Operation last = vm.operation();
        Operation.Result result = last == null || !last.isMigration() ? null : last.result();
        boolean failed = result != null && result.failure() != null;
        if (failed && now.isBefore(requireNonNull(result).at().plus(BETWEEN_EVACUATIONS))) {
            return Decision.NOTHING;
        }
        return begin(null, Stream.ofNullable(failed ? vm.latestOperation().subject() : null), why);
    }

    private Decision begin(@Nullable String host, Stream<String> avoided, String why) {
        // A host has one attempt of a VM at a time.
        List<String> notOn = Stream.of(
                        Stream.of(source()), avoided, vm.leftovers().stream().map(Placement::host))
                .flatMap(hosts -> hosts)
                .distinct()
                .toList();
        return Decision.record(
                new OperationEvent.MigrationRequested(vm.nextOperation(), host, notOn, now.plus(PATIENCE), why, now));
    }

    /** Empty for news that is no business of a migration. */
    Optional<Decision> hear(WorkloadCommand news) {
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
        return busy.isSending() && vm.latest().placement().isConcernedBy(news) ? ofSource(news) : Optional.empty();
    }

    private Decision claim(Grant grant) {
        return Decision.record(new OperationEvent.TargetClaimed(
                        new Placement(grant, vm.life().attempts() + 1), now.plus(PATIENCE), now))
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
        } else if (end != null && (end.departed() || end.failed())) {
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
        return fail((vm.latestOperation().target() == null
                        ? "no host could take it within "
                        : "its target did not answer within ")
                + Durations.format(PATIENCE));
    }

    /** Ends a migration that the VM's own run has overtaken. */
    Decision settle() {
        Operation busy = vm.underWay();
        if (busy == null || !busy.isMigration()) {
            return Decision.NOTHING;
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

    private String source() {
        return vm.latest().placement().host();
    }

    private static Report.@Nullable VmReport reportIn(WorkloadCommand news) {
        return news instanceof WorkloadCommand.Reported reported && reported.report() instanceof Report.VmReport report
                ? report
                : null;
    }
}
