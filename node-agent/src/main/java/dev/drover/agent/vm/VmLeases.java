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
    private final RecordWriter book;
    private final Runnable wake;
    private final String key;
    private @Nullable HeldLeases tenure;

    VmLeases(VmServices host, RecordWriter book, Runnable wake) {
        this.host = host;
        this.book = book;
        this.wake = wake;
        key = "vm-" + book.record().id() + "-" + book.record().attempt().number();
        tenure = book.record().over() ? null : host.leases().inherit(key, wake).orElse(null);
    }

    static boolean isLoss(VmRecord.Stop stop) {
        return stop.reason() != null && stop.reason().startsWith(LOST);
    }

    boolean isNeeded() {
        return book.record().leasing() != null;
    }

    /** The host, with every program that it runs on the VM's disks put under the fence. */
    VmServices host() {
        return tenure == null ? host : host.under(tenure);
    }

    /**
     * Returns whether they are held. If they cannot be had it ends the attempt, and otherwise the VM is woken later.
     *
     * @param failing how the reason for such an end begins
     */
    boolean acquire(String failing) {
        VmRecord.Leasing leasing = book.record().leasing();
        if (leasing == null) {
            return true;
        }
        if (tenure == null) {
            tenure = host.leases().take(key, book.record().attempt(), leasing.uses(), leasing.versions(), wake);
        }
        tenure.acquire(leasing.uses(), leasing.versions());
        HeldLeases.State state = tenure.state();
        if (state == HeldLeases.State.REFUSED) {
            book.end(new Verdict(true, failing + ": " + tenure.trouble(), tenure.hostFault()));
        }
        return state == HeldLeases.State.HELD;
    }

    String whyWaiting() {
        return requireNonNullElse(tenure == null ? null : tenure.trouble(), "the storage has not answered");
    }

    /** Turns a loss into a stop with no grace, which calls off whatever is under way. A lease is never taken afresh for a guest. */
    void noticeLoss() {
        VmRecord record = book.record();
        VmRecord.Launch launch = record.launch();
        boolean mayHaveRun = isNeeded() && launch != null && (!launch.arriving() || record.startedAt() != null);
        HeldLeases.State state = tenure == null ? null : tenure.state();
        if (record.phase() == VmRecord.Phase.ACTIVE
                && (state == HeldLeases.State.LOST || (mayHaveRun && state != HeldLeases.State.HELD))) {
            book.note(record.stopping(
                    new VmRecord.Stop(Instant.now(), LOST + "its leases are gone, as after a reboot of its host")));
        }
    }

    /** However the guest was seen to end, the fence may have been the cause. */
    void blameFence() {
        VmRecord record = book.record();
        Report.VmEnd outcome = requireNonNull(record.outcome());
        if (tenure != null
                && tenure.state() == HeldLeases.State.LOST
                && !outcome.departed()
                && !outcome.reason().startsWith(HeldLeases.FENCED)) {
            book.end(new Verdict(
                    true,
                    HeldLeases.FENCED + tenure.trouble(),
                    record.startedAt() == null ? tenure.hostFault() : null));
        }
    }

    /** Asks a paused guest to go on, unless its QEMU cannot be put under the fence. */
    void resume() {
        if (isNeeded()) {
            List<ProcessStat.Id> qemu = host.hypervisor().processes(book.domain());
            if (tenure == null || qemu.isEmpty() || !tenure.guardAlso(qemu)) {
                return;
            }
        }
        host.hypervisor().setPaused(book.domain(), false);
    }

    /** Returns whether they are free. If not, the VM is woken when they are. */
    boolean release() {
        return tenure == null || tenure.release();
    }

    /** A waiter here could win a lease between the source's release and the target's acquire, and the guest would be lost. */
    void requireNoWaiter() throws IOException {
        VmRecord.Leasing leasing = book.record().leasing();
        Optional<String> waiter =
                leasing == null ? Optional.empty() : host.leases().waiterFor(leasing.uses());
        if (waiter.isPresent()) {
            throw new IOException(waiter.get() + ", and could take it during the move; end that wait first");
        }
    }

    boolean releaseForTarget() throws InterruptedException {
        return tenure == null || tenure.handOver(HANDOVER);
    }
}
