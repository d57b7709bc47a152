package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.migration.MigrationClient;
import dev.drover.agent.work.Failures;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VmOperation;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The source's side of one migration. It is tried once. Afterwards the tunnel is cut, whether by this or by the agent's death,
 * so libvirt cannot complete a move of a guest that is seen to run; and the target runs nothing without a word from here.
 */
final class OutgoingMigration {
    private final VmServices host;
    private final RecordWriter writer;
    private final Pause pause;
    private final VmLeases leases;
    private volatile @Nullable MigrationClient client;
    private volatile @Nullable Step step;

    /** Until {@link #begin}, it stands for a migration that an earlier agent began. */
    OutgoingMigration(VmServices host, RecordWriter writer, Pause pause, VmLeases leases) {
        this.leases = leases;
        this.host = host;
        this.writer = writer;
        this.pause = pause;
    }

    void begin(VmOperation.Migrate migrate, Blueprint vm, Runnable wake) {
        MigrationClient call = new MigrationClient(requireNonNull(migrate.endpoint()));
        client = call;
        step = new Step(
                () -> host.migrations().send(writer.record().id(), writer.domain(), vm, migrate.disks(), call), wake);
    }

    /** Finishes the operation once it is known where the guest is. */
    Next advance() throws IOException, InterruptedException {
        Step.Result result = step == null ? null : step.result();
        VmRecord.Stop stop = writer.record().stop();
        if (step != null && result == null) {
            if (stop != null) {
                step.callOff();
            }
            return Next.WAIT;
        } else if (writer.record().phase() != VmRecord.Phase.ACTIVE) {
            return finish(null);
        }
        State state = result != null && result.failure() == null
                ? State.MIGRATED
                : host.hypervisor().state(writer.domain());
        if (state == State.MIGRATED) {
            return depart();
        } else if (state == State.RUNNING) {
            return finish(
                    stop != null
                            ? "the VM is being stopped"
                            : result == null
                                    ? "the source's agent was restarted"
                                    : Failures.describe(requireNonNull(result.failure())));
        } else if (!state.isAlive() || (stop != null && Instant.now().isAfter(stop.killAt()))) {
            // The end of the attempt is the answer. The guest may have run here after the copy, so the target is told
            // nothing.
            writer.end(Verdict.of(writer.record(), state, null, Instant.now()).orElseThrow());
            return finish(null);
        }
        // Also one that its user had paused, as only running gives QEMU back its disks.
        pause.presume(state == State.PAUSED);
        leases.resume();
        return Next.RETRY;
    }

    private Next depart() throws InterruptedException {
        VmRecord gone = finished(writer.record().departed(Instant.now()), null);
        try {
            writer.commit(gone);
            host.logs().share(gone);
            if (leases.releaseForTarget()) {
                Optional.ofNullable(client).ifPresent(call -> call.handOver(gone.id(), pause.isWanted()));
            }
        } catch (IOException e) {
            // The next agent might let a paused remnant run. So the word is left to the server, once the domain is
            // gone.
            writer.adopt(gone);
        }
        abandon();
        return Next.PROCEED;
    }

    private Next finish(@Nullable String failure) {
        abandon();
        writer.note(finished(writer.record(), failure));
        return Next.PROCEED;
    }

    private static VmRecord finished(VmRecord record, @Nullable String failure) {
        return record.with(requireNonNull(record.operation()).finished(Instant.now(), failure));
    }

    void abandon() {
        Optional.ofNullable(step).ifPresent(Step::callOff);
        Optional.ofNullable(client).ifPresent(MigrationClient::close);
    }
}
