package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.load.ProcessStat;
import dev.drover.protocol.agent.Report;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One attempt's leases. A VM that has none passes straight through. All of it runs in the VM's lane. */
final class VmLeases {
    private static final String LOST = "lost: ";

    /** A migrated guest stands still meanwhile. Beyond this, the server gives the word. */
    private static final Duration HANDOVER = Duration.ofSeconds(5);

    private final VmServices host;
    private final RecordWriter writer;
    private final Runnable wake;
    private final String key;
    private @Nullable HeldLeases held;

    VmLeases(VmServices host, RecordWriter writer, Runnable wake) {
        this.host = host;
        this.writer = writer;
        this.wake = wake;
        key = "vm-" + writer.record().id() + "-" + writer.record().attempt().number();
        held = writer.record().over() ? null : host.leases().inherit(key, wake).orElse(null);
    }

    static boolean isLoss(VmRecord.Stop stop) {
        return stop.reason() != null && stop.reason().startsWith(LOST);
    }

    boolean isNeeded() {
        return writer.record().leasing() != null;
    }

    /** The host, with every program that it runs on the VM's disks put under the fence. */
    VmServices host() {
        return held == null ? host : host.under(held);
    }

    /**
     * Returns whether they are held. If they cannot be had it ends the attempt, and otherwise the VM is woken later.
     *
     * @param failing how the reason for such an end begins
     */
    boolean acquire(String failing) {
        VmRecord.Leasing leasing = writer.record().leasing();
        if (leasing == null) {
            return true;
        }
        if (held == null) {
            held = host.leases().take(key, writer.record().attempt(), leasing.uses(), leasing.versions(), wake);
        }
        held.acquire(leasing.uses(), leasing.versions());
        HeldLeases.State state = held.state();
        if (state == HeldLeases.State.REFUSED) {
            writer.end(new Verdict(true, failing + ": " + held.trouble(), held.hostFault()));
        }
        return state == HeldLeases.State.HELD;
    }

    String whyWaiting() {
        return requireNonNullElse(held == null ? null : held.trouble(), "the storage has not answered");
    }

    /** Turns a loss into a stop with no grace, which calls off whatever is under way. A lease is never taken afresh for a guest. */
    void noticeLoss() {
        VmRecord record = writer.record();
        VmRecord.Launch launch = record.launch();
        boolean mayHaveRun = isNeeded() && launch != null && (!launch.arriving() || record.startedAt() != null);
        HeldLeases.State state = held == null ? null : held.state();
        if (record.phase() == VmRecord.Phase.ACTIVE
                && (state == HeldLeases.State.LOST || (mayHaveRun && state != HeldLeases.State.HELD))) {
            writer.note(record.stopping(
                    new VmRecord.Stop(Instant.now(), LOST + "its leases are gone, as after a reboot of its host")));
        }
    }

    /** However the guest was seen to end, the fence may have been the cause. */
    void blameFence() {
        VmRecord record = writer.record();
        Report.VmEnd outcome = requireNonNull(record.outcome());
        if (held != null
                && held.state() == HeldLeases.State.LOST
                && !outcome.departed()
                && !outcome.reason().startsWith(HeldLeases.FENCED)) {
            writer.end(new Verdict(
                    true, HeldLeases.FENCED + held.trouble(), record.startedAt() == null ? held.hostFault() : null));
        }
    }

    /** Asks a paused guest to go on, unless its QEMU cannot be put under the fence. */
    void resume() {
        if (isNeeded()) {
            List<ProcessStat.Id> qemu = host.hypervisor().processes(writer.domain());
            if (held == null || qemu.isEmpty() || !held.guardAlso(qemu)) {
                return;
            }
        }
        host.hypervisor().setPaused(writer.domain(), false);
    }

    /** Returns whether they are free. If not, the VM is woken when they are. */
    boolean release() {
        return held == null || held.release();
    }

    /** A waiter here could win a lease between the source's release and the target's acquire, and the guest would be lost. */
    void requireNoWaiter() throws IOException {
        VmRecord.Leasing leasing = writer.record().leasing();
        Optional<String> waiter =
                leasing == null ? Optional.empty() : host.leases().waiterFor(leasing.uses());
        if (waiter.isPresent()) {
            throw new IOException(waiter.get() + ", and could take it during the move; end that wait first");
        }
    }

    boolean releaseForTarget() throws InterruptedException {
        return held == null || held.handOver(HANDOVER);
    }
}
