package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.Disks;
import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.vm.VmRecord.Phase;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt of one VM. Orders only change what it wants; {@link #advance} does whatever it still owes, and is safe to call
 * at any time. All but {@link #record}, {@link #report} and {@link #abandon} run in the VM's lane.
 */
final class Machine {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);

    private final VmServices host;
    private final RecordWriter writer;
    private final Runnable wake;
    private final Pause pause = new Pause();
    private final VmLeases leases;
    private final IncomingMigration arrival;
    private final Operations operations;
    private volatile @Nullable Step step;
    private volatile @Nullable String madeIn;
    private volatile @Nullable MachineModel bootedWith;

    /** Not stored: after a restart, half-done work waits for its order, which shows that it is still wanted. */
    private Order.@Nullable StartVm order;

    private @Nullable Exception startFailure;
    /** This attempt made the disks, from nothing. */
    private boolean freshDisks;

    /** @param wake has {@link #advance} called soon */
    Machine(VmServices host, VmRecord record, Runnable wake) {
        this.host = host;
        this.writer = new RecordWriter(host, record);
        this.wake = wake;
        leases = new VmLeases(host, writer, wake);
        arrival = new IncomingMigration(host, writer, pause, leases, wake);
        operations = new Operations(host, writer, pause, leases, wake);
    }

    VmRecord record() {
        return writer.record();
    }

    Report.VmReport report() {
        return writer.report();
    }

    /** Takes any order for this attempt but those that stop, forget or delete it. */
    void take(Order any) {
        if (any instanceof Order.StartVm start) {
            order = start;
            writer.adopt(
                    record().launch() != null
                            ? record()
                            : record().storing(
                                            start.vm().spec().sharedDatastore(),
                                            record().disks().kept() || start.cloned())
                                    .needing(start.vm().spec().leaseUses(), Map.of()));
        } else if (any instanceof Order.Suspend suspend) {
            pause.order(suspend);
        } else if (any instanceof Order.Operate operate) {
            operations.take(operate);
        } else {
            arrival.take(any);
        }
    }

    void stop(VmRecord.Stop stop) {
        if (record().phase() == Phase.ACTIVE) {
            writer.note(record().stopping(stop));
        }
    }

    /** For a VM that is to be deleted. */
    void markDeleted() {
        stop(new VmRecord.Stop(Instant.now(), "deleted"));
        operations.markDeleted();
    }

    void end(Verdict verdict) {
        writer.end(verdict);
    }

    void forget() {
        writer.note(record().forgotten());
    }

    void giveUpDisks() {
        writer.note(record().keeping(false));
    }

    /** It has ended, and nothing is at work on its disks. */
    boolean isIdle() {
        return record().over() && !operations.isWorking();
    }

    /** Calls off what is slow, leaving the rest to the next agent. */
    void abandon() {
        Optional.ofNullable(step).ifPresent(Step::callOff);
        arrival.abandon();
        operations.abandon();
    }

    /** Returns whether to call again shortly, because no event will say when there is more to do. */
    boolean advance() throws IOException, InterruptedException {
        leases.noticeLoss();
        Next next = collectStep();
        if (next == Next.PROCEED) {
            next = arrival.advance();
        }
        if (next == Next.PROCEED) {
            next = operations.advance();
            if (next != Next.PROCEED && record().phase() == Phase.ACTIVE && record().startedAt() != null) {
                writer.see(host.hypervisor().state(writer.domain()));
            }
        }
        if (next == Next.PROCEED && record().phase() == Phase.ACTIVE) {
            next = record().launch() == null ? prepare() : watch();
        }
        if (record().phase() == Phase.ENDING) {
            // An operation may have waited for the end.
            next = finish() ? operations.advance() : Next.RETRY;
        }
        return next == Next.RETRY;
    }

    private Next collectStep() {
        if (step == null) {
            return Next.PROCEED;
        }
        Step.Result result = step.result();
        if (result == null) {
            if (record().stop() != null) {
                step.callOff();
            }
            return Next.WAIT;
        }
        step = null;
        if (result.failure() instanceof NotSentException) {
            // Local disks that no guest has used would only pin the VM here.
            VmRecord unsent = record().unlaunched(freshDisks && record().disks().datastore() == null);
            VmRecord.Stop stop = record().stop();
            writer.note(unsent.ending(
                    stop != null
                            ? Verdict.stoppedEarly(stop)
                            : Verdict.unsent(host.hypervisor().isSilent()),
                    result.at()));
        } else if (record().launch() != null) {
            // A start that failed may still have worked, as when the daemon died answering: its state decides.
            startFailure = result.failure();
            if (startFailure == null && !leases.isNeeded()) {
                writer.note(record().bootedWith(bootedWith).started(result.at()));
            }
        } else if (result.failure() == null && record().stop() == null) {
            return boot(record().cloned(result.at(), madeIn));
        } else if (result.failure() == null) {
            writer.note(record().cloned(result.at(), madeIn));
        } else if (record().stop() == null) {
            end(Verdict.failed("could not make its disks", result.failure()));
        }
        return Next.PROCEED;
    }

    private Next prepare() {
        VmRecord.Stop stop = record().stop();
        String unusable = host.hypervisor().whyUnusable();
        if (stop != null) {
            end(Verdict.stoppedEarly(stop));
        } else if (order != null && unusable != null) {
            end(Verdict.noVms(unusable));
        } else if (order != null && !leases.acquire("could not start")) {
            return Next.WAIT;
        } else if (order != null && (order.cloned() || record().disks().cloneFinishedAt() != null)) {
            return boot(record());
        } else if (order != null) {
            Order.StartVm start = order;
            freshDisks = !record().disks().kept() && record().disks().cloneStartedAt() == null;
            Disks disks = leases.host().disks();
            return begin(
                    record().cloning(Instant.now()),
                    () -> madeIn = disks.make(start.attempt(), start.vm()).id());
        }
        return Next.PROCEED;
    }

    private Next boot(VmRecord ready) {
        Order.StartVm start = requireNonNull(order);
        VmServices fenced = leases.host();
        boolean first = ready.launch() == null;
        return begin(
                ready.launched(
                        new VmRecord.Launch(Instant.now(), host.hypervisor().daemon(), false)),
                () -> {
                    if (start.cloned()) {
                        fenced.snapshots()
                                .settle(
                                        new Snapshots.Subject(start.attempt(), start.vm(), null),
                                        requireNonNullElse(start.discarded(), List.of()));
                    }
                    bootedWith = host.launcher().boot(start.attempt(), start.vm(), fenced.disks(), first);
                });
    }

    private Next begin(VmRecord intent, Step.Work work) {
        try {
            writer.commit(intent);
        } catch (IOException e) {
            end(Verdict.failed("could not start", e));
            return Next.PROCEED;
        }
        step = new Step(work, wake);
        return Next.WAIT;
    }

    private Next watch() throws IOException, InterruptedException {
        State state = host.hypervisor().state(writer.domain());
        Instant now = Instant.now();
        if (record().startedAt() == null) {
            noticeStart(state, now);
        }
        writer.see(state);
        Optional<Verdict> verdict = Verdict.of(record(), state, startFailure, now);
        if (verdict.isPresent()) {
            end(verdict.get());
        } else if (state == State.DISK_FULL) {
            // Nothing says when there is room again.
            if (!pause.isWanted() && host.disks().hasRoom(record().disks().datastore())) {
                leases.resume();
            }
            return Next.RETRY;
        } else if (awaitsFence(state) || isWronglyPausedOrRunning(state)) {
            if (state == State.RUNNING) {
                host.hypervisor().setPaused(writer.domain(), true);
            } else {
                leases.resume();
            }
            return Next.RETRY;
        } else if (record().stop() != null) {
            // A guest that is still booting misses the press.
            host.hypervisor().pressPowerButton(writer.domain());
            return Next.RETRY;
        } else if (record().startedAt() == null && state != State.STARTING && order != null) {
            return boot(record());
        }
        return state == State.STARTING ? Next.RETRY : Next.WAIT;
    }

    private boolean awaitsFence(State state) {
        return leases.isNeeded() && record().startedAt() == null && state == State.PAUSED;
    }

    private void noticeStart(State state, Instant now) {
        Duration patience = host.timing().start();
        if (state == State.STARTING || awaitsFence(state)) {
            if (startFailure == null
                    && now.isAfter(requireNonNull(record().launch()).at().plus(patience))) {
                startFailure = state == State.STARTING
                        ? new IOException("libvirt is still starting it after " + patience.toSeconds() + " s")
                        : new HostFault(
                                "it cannot fence guests",
                                "its QEMU could not be put under the fence; the agent must see the daemon's processes");
            }
        } else if (state.isAlive()
                || state == State.POWERED_OFF
                || state == State.TERMINATED
                || (state == State.CRASHED && startFailure == null)) {
            writer.note(record().bootedWith(bootedWith).started(now));
        }
    }

    private boolean isWronglyPausedOrRunning(State state) {
        VmRecord.Operation last = record().operation();
        return switch (state) {
            case RUNNING -> pause.isWanted() && record().stop() == null;
            case PAUSED -> pause.isUnwanted() || record().stop() != null;
            // A migration that failed can outlast its answer, and libvirt does not always let the guest go on.
            case HALTED -> last != null && last.task() instanceof VmOperation.Migrate;
            default -> false;
        };
    }

    /** Returns whether the attempt is now over. */
    private boolean finish() throws IOException, InterruptedException {
        leases.blameFence();
        arrival.abandon();
        VmRecord.Storage disks = record().disks();
        if (record().launch() != null) {
            host.hypervisor().remove(writer.domain());
            if (host.hypervisor().state(writer.domain()) != State.MISSING) {
                return false;
            }
            host.logs().share(record());
            host.launcher().cleanUp(record().id());
        } else if (disks.cloneStartedAt() != null && !disks.kept()) {
            try {
                host.disks().discard(record().attempt(), disks.datastore());
            } catch (IOException e) {
                LOG.warn("VM {} leaves its drafts until it is deleted: {}", record().id(), Failures.describe(e));
            }
        }
        if (!leases.release()) {
            return false;
        }
        writer.note(record().ended(Instant.now()));
        return true;
    }
}
