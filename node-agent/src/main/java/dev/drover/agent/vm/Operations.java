package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.vm.VmRecord.Operation;
import dev.drover.agent.vm.VmRecord.Phase;
import dev.drover.agent.work.Failures;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An attempt's operations, one at a time. After a restart, all but a migration are done again when their order is repeated. */
final class Operations {
    private final VmServices host;
    private final RecordWriter writer;
    private final Pause pause;
    private final VmLeases leases;
    private final Runnable wake;
    private Order.@Nullable Operate order;
    private boolean beingDeleted;
    /** The number of the last operation that was given a second try. */
    private long triedAgain;
    /** An earlier agent died during a backup. */
    private boolean mayBeFrozen;

    private volatile @Nullable Step step;
    private volatile @Nullable OutgoingMigration departure;

    Operations(VmServices host, RecordWriter writer, Pause pause, VmLeases leases, Runnable wake) {
        this.leases = leases;
        this.host = host;
        this.writer = writer;
        this.pause = pause;
        this.wake = wake;
        Operation inherited = writer.record().underWay();
        mayBeFrozen = inherited != null && inherited.task() instanceof VmOperation.Backup;
    }

    void take(Order.Operate asked) {
        Operation last = writer.record().operation();
        Operation busy = writer.record().underWay();
        if (last != null && busy == null && last.number() == asked.number()) {
            answer();
        } else if (last == null
                || last.number() == asked.number()
                || (last.number() < asked.number()
                        && !isWorking()
                        && (busy == null || !(busy.task() instanceof VmOperation.Migrate)))) {
            order = asked;
        }
    }

    void markDeleted() {
        beingDeleted = true;
    }

    boolean isWorking() {
        return step != null || departure != null;
    }

    void abandon() {
        Optional.ofNullable(step).ifPresent(Step::callOff);
        Optional.ofNullable(departure).ifPresent(OutgoingMigration::abandon);
    }

    Next advance() throws IOException, InterruptedException {
        // Not left until the order is repeated, which needs a server.
        if (mayBeFrozen
                && isActive()
                && host.hypervisor().state(writer.domain()).isAlive()) {
            host.hypervisor().guest(writer.domain()).setFrozen(false);
        }
        mayBeFrozen = false;
        Operation last = writer.record().operation();
        if (order != null && (last == null || last.number() < order.number())) {
            accept(order);
        }
        Operation busy = writer.record().underWay();
        if (busy == null) {
            return Next.PROCEED;
        } else if (busy.task() instanceof VmOperation.Migrate) {
            return migrate();
        }
        return step != null ? collect(step, busy) : proceed(busy);
    }

    private void accept(Order.Operate asked) throws IOException, InterruptedException {
        Operation intent = new Operation(asked.number(), asked.task(), Instant.now(), false, null, null);
        boolean departs = asked.task() instanceof VmOperation.Migrate && isActive() && !isCalledOff();
        if (departs) {
            pause.presume(host.hypervisor().state(writer.domain()) == State.PAUSED);
        }
        try {
            if (isActive() && writer.record().startedAt() == null) {
                throw new IOException("the VM has not started");
            }
            if (departs) {
                leases.requireNoWaiter();
            }
            writer.commit(writer.record().with(intent));
        } catch (IOException e) {
            finish(intent, Failures.describe(e));
            return;
        }
        if (departs) {
            departure = new OutgoingMigration(host, writer, pause, leases);
            departure.begin((VmOperation.Migrate) asked.task(), asked.vm(), wake);
        }
    }

    private Next migrate() throws IOException, InterruptedException {
        if (departure == null) {
            departure = new OutgoingMigration(host, writer, pause, leases);
        }
        Next next = departure.advance();
        if (writer.record().underWay() == null) {
            departure = null;
            order = null;
            answer();
        }
        return next;
    }

    private Next proceed(Operation busy) throws IOException, InterruptedException {
        boolean restarts = isActive() && restarts(busy.task());
        if (beingDeleted || (busy.task() instanceof VmOperation.Reboot && (isCalledOff() || !isActive()))) {
            return finish(busy, beingDeleted ? "the VM was deleted" : "the VM was stopped");
        } else if (busy.booting() && (isCalledOff() || !isActive())) {
            // Its disks are reverted, and only the boot is not wanted.
            return finish(busy, null);
        } else if (isCalledOff() || writer.record().phase() == Phase.ENDING) {
            // What can be done to a stopped VM waits for that.
            return Next.PROCEED;
        } else if (order == null) {
            return restarts ? Next.WAIT : Next.PROCEED;
        }
        State state = isActive() ? host.hypervisor().state(writer.domain()) : State.MISSING;
        boolean awaitsFence = busy.booting() && state == State.PAUSED && leases.isNeeded();
        if (awaitsFence) {
            leases.resume();
        }
        if (awaitsFence || (busy.booting() && state == State.STARTING)) {
            return Instant.now()
                            .isBefore(requireNonNull(writer.record().launch())
                                    .at()
                                    .plus(host.timing().start()))
                    ? Next.RETRY
                    : failBoot(busy, new IOException("libvirt is still starting it"));
        } else if (busy.booting() && state != State.MISSING && state != State.OFF) {
            return finish(busy, null);
        } else if (isActive() && !restarts && !state.isAlive()) {
            return Next.PROCEED;
        }
        VmOperationTask operationTask = new VmOperationTask(
                isActive() ? leases.host() : host, order, busy, isActive() ? writer.domain() : null);
        step = new Step(operationTask::run, wake);
        return Next.WAIT;
    }

    private Next collect(Step running, Operation busy) throws IOException, InterruptedException {
        Step.Result result = running.result();
        // A revert is seen through, or the disks would be of different times.
        boolean calledOff =
                beingDeleted || (isCalledOff() && (busy.booting() || !(busy.task() instanceof VmOperation.Revert)));
        if (result == null) {
            if (calledOff) {
                running.callOff();
            }
            return Next.WAIT;
        }
        boolean restarts = isActive() && restarts(busy.task());
        Exception failure = result.failure();
        boolean guestIsDown = restarts
                && failure != null
                && !calledOff
                && !host.hypervisor().state(writer.domain()).isAlive();
        step = null;
        if (failure != null && calledOff) {
            // A snapshot's outcome is not known now. It is taken or deleted again, once the guest is gone.
            return proceed(busy);
        } else if (failure instanceof DeviceChange.UndecidedException) {
            // Until the guest has let go, or has been stopped.
            return Next.RETRY;
        } else if (failure != null && isActive() && !restarts && triedAgain != busy.number()) {
            // The guest or libvirtd may have died under it.
            triedAgain = busy.number();
            return Next.RETRY;
        } else if (guestIsDown && busy.task() instanceof VmOperation.Reboot && !busy.booting()) {
            // libvirt was away for a moment, and the guest has powered off as it was asked.
            return Next.RETRY;
        } else if (failure != null) {
            return guestIsDown
                    ? failBoot(busy, failure)
                    : busy.booting() ? proceed(busy) : finish(busy, Failures.describe(failure));
        } else if (busy.booting() && leases.isNeeded()) {
            return proceed(busy);
        } else if (!restarts || busy.booting()) {
            return finish(busy, null);
        }
        try {
            writer.commit(writer.record()
                    .with(busy.nowBooting())
                    .launched(
                            new VmRecord.Launch(Instant.now(), host.hypervisor().daemon(), false)));
        } catch (IOException e) {
            return failBoot(busy.nowBooting(), e);
        }
        return proceed(busy.nowBooting());
    }

    private Next failBoot(Operation busy, Exception cause) {
        writer.end(Verdict.failed("could not boot again", cause));
        boolean reverted = busy.booting() && busy.task() instanceof VmOperation.Revert;
        return finish(
                busy, (reverted ? "its disks are reverted, but it could not boot: " : "") + Failures.describe(cause));
    }

    private Next finish(Operation busy, @Nullable String failure) {
        order = null;
        VmRecord record = writer.record();
        if (failure == null && busy.task() instanceof VmOperation.MoveDisks move) {
            record = record.storing(move.datastore().equals(VmSpec.LOCAL) ? null : move.datastore(), true);
        }
        writer.note(record.with(busy.finished(Instant.now(), failure)));
        answer();
        return Next.PROCEED;
    }

    /** A migration that has not plainly failed is answered by the end of the attempt. */
    private void answer() {
        Operation done = requireNonNull(writer.record().operation());
        if (done.failure() != null || !(done.task() instanceof VmOperation.Migrate)) {
            host.sink()
                    .accept(new Report.Operated(
                            writer.record().attempt(),
                            done.number(),
                            done.failure(),
                            requireNonNull(done.finishedAt())));
        }
    }

    private static boolean restarts(VmOperation task) {
        return task instanceof VmOperation.Reboot || task instanceof VmOperation.Revert;
    }

    private boolean isActive() {
        return writer.record().phase() == Phase.ACTIVE;
    }

    private boolean isCalledOff() {
        return isActive() && writer.record().stop() != null;
    }
}
