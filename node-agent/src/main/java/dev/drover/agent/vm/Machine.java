package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.vm.Hypervisor.State;
import dev.drover.agent.vm.VmRecord.Phase;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.VmSpec;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt of one VM. Orders only change its record; {@link #advance} does whatever that record still owes, and is
 * safe to call at any time. All but {@link #record} and {@link #abandon} run in the VM's lane.
 */
final class Machine {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);

    /** What the machines of a host share. */
    record Host(
            VmStore store,
            Disks disks,
            Launcher launcher,
            Hypervisor hypervisor,
            DomainXml domains,
            Timing timing,
            Consumer<Report> sink) {}

    private final Host host;
    private final Runnable wake;
    private volatile VmRecord record;
    private volatile @Nullable Step step;

    /** Not stored: after a restart, half-done work waits for its order, which shows that it is still wanted. */
    private Order.@Nullable StartVm order;

    /** Not stored either: libvirt keeps a guest paused, and the order is repeated. */
    private Order.@Nullable Suspend suspension;

    private @Nullable String startFailure;

    /** @param wake has {@link #advance} called soon */
    Machine(Host host, VmRecord record, Runnable wake) {
        this.host = host;
        this.record = record;
        this.wake = wake;
    }

    VmRecord record() {
        return record;
    }

    void start(Order.StartVm start) {
        order = start;
    }

    void suspend(Order.Suspend wanted) {
        if (suspension == null || wanted.serial() >= suspension.serial()) {
            suspension = wanted;
        }
    }

    void stop(VmRecord.Stop stop) {
        if (record.phase() == Phase.ACTIVE) {
            note(record.stopping(stop));
        }
    }

    void end(Verdict verdict) {
        note(record.ending(verdict.failed(), verdict.reason(), Instant.now()));
    }

    void forget() {
        note(record.forgotten());
    }

    /** Calls off a slow step, leaving the rest to the next agent. */
    void abandon() {
        Optional.ofNullable(step).ifPresent(Step::callOff);
    }

    /** Returns whether to call again shortly, because no event will say when there is more to do. */
    boolean advance() throws IOException, InterruptedException {
        if (stepGoesOn()) {
            return false;
        }
        boolean again = false;
        if (record.phase() == Phase.ACTIVE && record.launch() == null) {
            prepare();
        } else if (record.phase() == Phase.ACTIVE) {
            again = watch();
        }
        return record.phase() == Phase.ENDING ? !finish() : again;
    }

    private boolean stepGoesOn() {
        if (step == null) {
            return false;
        }
        Step.Result result = step.result();
        if (result == null) {
            if (record.stop() != null) {
                step.callOff();
            }
            return true;
        }
        step = null;
        if (record.launch() != null) {
            // A start that failed may still have worked, as when the daemon died answering: its state decides.
            startFailure = result.failure();
            if (startFailure == null) {
                note(record.started(result.at()));
            }
        } else if (result.failure() == null) {
            note(record.cloned(result.at()));
        } else if (record.stop() == null) {
            end(new Verdict(true, "could not make its disks: " + result.failure()));
        }
        return false;
    }

    private void prepare() {
        if (record.stop() != null) {
            end(Verdict.stoppedEarly(record.stop()));
            return;
        }
        if (order == null) {
            return;
        }
        String unusable = host.hypervisor().whyUnusable();
        try {
            if (unusable != null) {
                end(new Verdict(true, unusable));
            } else if (record.disksMade() && host.disks().exist(record.id(), record.disks())) {
                boot(order.vm().spec());
            } else if (order.cloned()) {
                end(new Verdict(true, "its disks are gone from this host; restore them, or delete the VM"));
            } else {
                List<Disk> disks = Disk.plan(order);
                commit(record.cloning(disks, requireNonNullElse(record.cloneStartedAt(), Instant.now())));
                step = new Step(() -> host.disks().make(record.id(), disks), wake);
            }
        } catch (IOException | IllegalArgumentException e) {
            end(new Verdict(true, "could not start: " + Failures.describe(e)));
        }
    }

    private void boot(VmSpec spec) throws IOException {
        commit(record.launched(
                new VmRecord.Launch(Instant.now(), host.hypervisor().daemon())));
        step = new Step(() -> host.launcher().boot(record.id(), spec, record.disks()), wake);
    }

    private boolean watch() throws IOException, InterruptedException {
        State state = host.hypervisor().state(domain());
        Instant now = Instant.now();
        if (record.startedAt() == null) {
            Instant overdue =
                    requireNonNull(record.launch()).at().plus(host.timing().start());
            if (state == State.RUNNING
                    || state == State.PAUSED
                    || state == State.POWERED_OFF
                    || (state == State.CRASHED && startFailure == null)) {
                note(record.started(now));
            } else if (state == State.STARTING && startFailure == null && now.isAfter(overdue)) {
                startFailure = "libvirt is still starting it after "
                        + host.timing().start().toSeconds() + " s";
            }
        }
        Optional<Verdict> verdict = Verdict.of(record, state, startFailure, now);
        if (verdict.isPresent()) {
            end(verdict.get());
        } else if (state == State.PAUSED ? mustRun() : state == State.RUNNING && mustPause()) {
            host.hypervisor().setPaused(domain(), state == State.RUNNING);
            return true;
        } else if (record.stop() != null) {
            // A guest that is still booting misses the press.
            host.hypervisor().pressPowerButton(domain());
            return true;
        } else if (record.startedAt() == null && state != State.STARTING && order != null) {
            boot(order.vm().spec());
        }
        return state == State.STARTING;
    }

    private boolean mustRun() {
        return record.stop() != null || (suspension != null && !suspension.suspended());
    }

    private boolean mustPause() {
        return suspension != null && !mustRun();
    }

    /** Returns whether the attempt is now over. */
    private boolean finish() throws IOException, InterruptedException {
        if (record.launch() != null) {
            host.hypervisor().remove(domain());
            if (host.hypervisor().state(domain()) != State.MISSING) {
                return false;
            }
        } else if (record.cloneStartedAt() != null && !record.disksMade()) {
            host.disks().discard(record.id());
        }
        note(record.ended(Instant.now()));
        return true;
    }

    private String domain() {
        return host.domains().name(record.id());
    }

    /** For an intent, which must be on disk before it is acted on. */
    private void commit(VmRecord next) throws IOException {
        host.store().save(next);
        adopt(next);
    }

    /** For what holds whether or not it can be written down: a VM must still stop when the disk is full. */
    private void note(VmRecord next) {
        try {
            if (!next.equals(record)) {
                host.store().save(next);
            }
        } catch (IOException e) {
            LOG.error("Cannot record the state of VM {}: {}", next.id(), Failures.describe(e));
        }
        adopt(next);
    }

    private void adopt(VmRecord next) {
        boolean news = !next.report().equals(record.report());
        record = next;
        if (news) {
            host.sink().accept(next.report());
        }
    }
}
