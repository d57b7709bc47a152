package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The steps of a VM's operations, a migration's among them. */
public sealed interface OperationEvent extends VmEvent.Change {
    record OperationStarted(
            long number, String type, @Nullable String subject, VmOperation task, Instant at)
            implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(operation());
        }

        @Override
        public String why() {
            return operation().words();
        }

        private Operation operation() {
            return new Operation(number, type, subject, task, null, null);
        }
    }

    record OperationSucceeded(String why, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            Operation done = vm.latestOperation();
            List<SnapshotView> snapshots = new ArrayList<>(vm.snapshots());
            if (done.task() instanceof VmOperation.TakeSnapshot take) {
                snapshots.add(new SnapshotView(requireNonNull(done.subject()), take.snapshot(), at));
            } else if (done.task() instanceof VmOperation.DeleteSnapshot delete) {
                snapshots.removeIf(snapshot -> snapshot.number() == delete.snapshot());
            }
            return vm.withSnapshots(snapshots).with(done.reduced(new Operation.Result(null, at)));
        }
    }

    record OperationFailed(String what, String failure, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            Operation failed = vm.latestOperation();
            return vm.withLeftovers(Stream.concat(vm.leftovers().stream(), Stream.ofNullable(failed.target()))
                            .toList())
                    .with(failed.reduced(new Operation.Result(failure, at)));
        }

        @Override
        public String why() {
            return what + ": " + failure;
        }
    }

    record MigrationRequested(
            long number, @Nullable String host, List<String> notOn, Instant deadline, String why, Instant at)
            implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().withNewTicket())
                    .with(new Operation(
                            number,
                            VmOperation.Migrate.KIND,
                            host,
                            null,
                            new Operation.Move(notOn, deadline, null),
                            null));
        }
    }

    record TargetClaimed(Placement target, Instant deadline, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().given(target)).with(vm.latestOperation().towards(target, deadline));
        }
    }

    record MigrationStarted(@JsonProperty("door") MigrationEndpoint endpoint, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latestOperation().doing(new VmOperation.Migrate(endpoint)));
        }
    }

    /** The source has no guest any more. With a doubt, it is not known whether the target has. */
    record Migrated(@Nullable String doubt, @Nullable Usage usage, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            Operation move = vm.latestOperation();
            return vm.with(vm.latest().movedTo(requireNonNull(move.target()), doubt))
                    .with(move.reduced(null));
        }
    }

    /** Nothing is left on the target of a migration that failed. */
    record TargetCleared(int attempt, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.withLeftovers(vm.leftovers().stream()
                    .filter(leftover -> leftover.number() != attempt)
                    .toList());
        }
    }
}
