package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.migration.ExpectedGuest;
import dev.drover.protocol.agent.Order;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The target's side of a migration, until the guest runs here. What arrives is paused, and only the word that the source's copy
 * is gone lets it run. That word is not stored, since a guest that runs is the proof of it, and the server repeats it.
 */
final class IncomingMigration {
    private static final String NO_LEASES = "lost: it left its source, and its target cannot have its leases";

    private final VmServices host;
    private final RecordWriter book;
    private final Pause pause;
    private final VmLeases custody;
    private final Runnable wake;
    private Order.@Nullable ReceiveVm order;
    private boolean doubted;
    private @Nullable Instant leasesDue;
    private volatile @Nullable Step step;
    private volatile @Nullable ExpectedGuest door;
    private volatile Map<String, Long> versions = Map.of();

    /** Once the word has come: whether the guest was paused at its source. */
    private volatile @Nullable Boolean word;

    IncomingMigration(VmServices host, RecordWriter book, Pause pause, VmLeases custody, Runnable wake) {
        this.custody = custody;
        this.host = host;
        this.book = book;
        this.pause = pause;
        this.wake = wake;
    }

    void take(Order any) {
        if (any instanceof Order.ReceiveVm receive) {
            order = receive;
        } else if (isExpected() && any instanceof Order.CommitVm commit) {
            word = commit.paused();
        } else if (isExpected() && any instanceof Order.Check) {
            doubted = true;
        }
    }

    private boolean isExpected() {
        VmRecord record = book.record();
        return record.phase() == VmRecord.Phase.ACTIVE
                && record.startedAt() == null
                && (record.launch() == null ? order != null : record.launch().arriving());
    }

    Next advance() throws IOException, InterruptedException {
        if (!isExpected()) {
            return Next.PROCEED;
        }
        boolean unwanted = book.record().stop() != null || doubted;
        if (step != null) {
            Step.Result result = step.result();
            if (result == null) {
                // It is not called off: a definition that came after the removal would stay for ever.
                return Next.WAIT;
            }
            step = null;
            if (result.failure() != null && !unwanted) {
                return end(Verdict.failed("the target cannot receive it", result.failure()));
            }
            try {
                // Before anything can arrive, so that no copy is ever here without them.
                if (!unwanted && custody.isNeeded()) {
                    book.commit(book.record()
                            .needing(requireNonNull(order).vm().spec().leaseUses(), versions));
                }
            } catch (IOException e) {
                return end(Verdict.failed("the target cannot receive it", e));
            }
            book.show(unwanted ? null : requireNonNull(door).door());
        }
        return follow(
                book.record().launch() == null
                        ? State.MISSING
                        : host.hypervisor().state(book.domain()));
    }

    private Next follow(State state) {
        VmRecord.Stop stop = book.record().stop();
        Boolean paused = word;
        if (state == State.RUNNING || (paused != null && state == State.POWERED_OFF)) {

            pause.presume(paused != null && paused);
            if (order != null) {
                host.launcher().weigh(book.record().id(), order.vm());
            }
            abandon();
            book.note(book.record().started(Instant.now()));
            return Next.PROCEED;
        } else if (stop != null) {
            return end(Verdict.stoppedEarly(stop));
        } else if (paused != null && state == State.PAUSED) {
            if (!custody.acquire(NO_LEASES)) {
                return awaitLeases();
            }
            // Even one that is to stay paused: until it has run, QEMU has not taken over its disks.
            custody.resume();
            return Next.RETRY;
        } else if (paused != null || doubted) {
            return end(
                    Verdict.failed("lost: it left its source, and no copy that is known to be whole is on its target"));
        } else if (door == null && order != null && !state.isAlive()) {
            return open(order);
        }
        return Next.WAIT;
    }

    /** The guest stands still meanwhile, and whoever took a lease in the gap may keep it for ever. */
    private Next awaitLeases() {
        if (book.record().phase() != VmRecord.Phase.ACTIVE) {
            return Next.WAIT;
        }
        Instant now = Instant.now();
        if (leasesDue == null) {
            leasesDue = now.plus(host.timing().work());
        }
        return now.isBefore(leasesDue)
                ? Next.RETRY
                : end(Verdict.failed(
                        NO_LEASES + " after " + host.timing().work().toSeconds() + " s: " + custody.whyWaiting()));
    }

    private Next open(Order.ReceiveVm receive) {
        String unusable = host.hypervisor().whyUnusable();
        if (unusable != null) {
            return end(Verdict.noVms(unusable));
        }
        try {
            book.commit(book.record()
                    .storing(receive.vm().spec().sharedDatastore(), false)
                    .needing(receive.vm().spec().leaseUses(), Map.of())
                    .launched(
                            new VmRecord.Launch(Instant.now(), host.hypervisor().daemon(), true)));
        } catch (IOException e) {
            return end(Verdict.failed("the target cannot receive it", e));
        }
        step = new Step(
                () -> {
                    versions = host.leases().versions(receive.vm().spec().leaseUses());
                    String xml = host.launcher().expect(book.record().id(), receive.vm());
                    door = host.migrations().open(book.domain(), xml, paused -> {
                        word = paused;
                        wake.run();
                    });
                },
                wake);
        return Next.WAIT;
    }

    private Next end(Verdict verdict) {
        book.end(verdict);
        return Next.PROCEED;
    }

    /** Closes the door, at which libvirt drops a copy that is not whole. */
    void abandon() {
        Optional.ofNullable(step).ifPresent(Step::callOff);
        Optional.ofNullable(door).ifPresent(ExpectedGuest::close);
        book.show(null);
    }
}
