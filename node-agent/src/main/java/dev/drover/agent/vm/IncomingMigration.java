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
    private final RecordWriter writer;
    private final Pause pause;
    private final VmLeases vmLeases;
    private final Runnable wake;
    private Order.@Nullable ReceiveVm order;
    private boolean doubted;
    private @Nullable Instant leasesDue;
    private volatile @Nullable Step step;
    private volatile @Nullable ExpectedGuest endpoint;
    private volatile Map<String, Long> versions = Map.of();

    /** Once the word has come: whether the guest was paused at its source. */
    private volatile @Nullable Boolean word;

    IncomingMigration(VmServices host, RecordWriter writer, Pause pause, VmLeases vmLeases, Runnable wake) {
        this.vmLeases = vmLeases;
        this.host = host;
        this.writer = writer;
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
        VmRecord record = writer.record();
        return record.phase() == VmRecord.Phase.ACTIVE
                && record.startedAt() == null
                && (record.launch() == null ? order != null : record.launch().arriving());
    }

    Next advance() throws IOException, InterruptedException {
        if (!isExpected()) {
            return Next.PROCEED;
        }
        boolean unwanted = writer.record().stop() != null || doubted;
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
                if (!unwanted && vmLeases.isNeeded()) {
                    writer.commit(writer.record()
                            .needing(requireNonNull(order).vm().spec().leaseUses(), versions));
                }
            } catch (IOException e) {
                return end(Verdict.failed("the target cannot receive it", e));
            }
            writer.show(unwanted ? null : requireNonNull(endpoint).endpoint());
        }
        return follow(
                writer.record().launch() == null
                        ? State.MISSING
                        : host.hypervisor().state(writer.domain()));
    }

    private Next follow(State state) {
        VmRecord.Stop stop = writer.record().stop();
        Boolean paused = word;
        if (state == State.RUNNING || (paused != null && state == State.POWERED_OFF)) {

            pause.presume(paused != null && paused);
            if (order != null) {
                host.launcher().weigh(writer.record().id(), order.vm());
            }
            abandon();
            writer.note(writer.record().started(Instant.now()));
            return Next.PROCEED;
        } else if (stop != null) {
            return end(Verdict.stoppedEarly(stop));
        } else if (paused != null && state == State.PAUSED) {
            if (!vmLeases.acquire(NO_LEASES)) {
                return awaitLeases();
            }
            // Even one that is to stay paused: until it has run, QEMU has not taken over its disks.
            vmLeases.resume();
            return Next.RETRY;
        } else if (paused != null || doubted) {
            return end(
                    Verdict.failed("lost: it left its source, and no copy that is known to be whole is on its target"));
        } else if (endpoint == null && order != null && !state.isAlive()) {
            return open(order);
        }
        return Next.WAIT;
    }

    /** The guest stands still meanwhile, and whoever took a lease in the gap may keep it for ever. */
    private Next awaitLeases() {
        if (writer.record().phase() != VmRecord.Phase.ACTIVE) {
            return Next.WAIT;
        }
        Instant now = Instant.now();
        if (leasesDue == null) {
            leasesDue = now.plus(host.timing().work());
        }
        return now.isBefore(leasesDue)
                ? Next.RETRY
                : end(Verdict.failed(
                        NO_LEASES + " after " + host.timing().work().toSeconds() + " s: " + vmLeases.whyWaiting()));
    }

    private Next open(Order.ReceiveVm receive) {
        String unusable = host.hypervisor().whyUnusable();
        if (unusable != null) {
            return end(Verdict.noVms(unusable));
        }
        try {
            VmRecord expecting =
                    writer.record().storing(receive.vm().spec().sharedDatastore(), receive.disks() != null);
            writer.commit(
                    receive.disks() != null && !receive.disks().live()
                            ? expecting
                            : expecting
                                    .needing(receive.vm().spec().leaseUses(), Map.of())
                                    .launched(new VmRecord.Launch(
                                            Instant.now(), host.hypervisor().daemon(), true)));
        } catch (IOException e) {
            return end(Verdict.failed("the target cannot receive it", e));
        }
        step = new Step(
                () -> {
                    versions = host.leases().versions(receive.vm().spec().leaseUses());
                    endpoint = host.migrations().open(receive, writer.domain(), paused -> {
                        word = paused;
                        wake.run();
                    });
                },
                wake);
        return Next.WAIT;
    }

    private Next end(Verdict verdict) {
        writer.end(verdict);
        return Next.PROCEED;
    }

    /** Stops listening, at which libvirt drops a copy that is not whole. */
    void abandon() {
        Optional.ofNullable(step).ifPresent(Step::callOff);
        Optional.ofNullable(endpoint).ifPresent(ExpectedGuest::close);
        writer.show(null);
    }
}
