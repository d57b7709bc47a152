package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.DiskMove;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
            return changed(vm, done).withSnapshots(snapshots).with(done.reduced(new Operation.Result(null, at)));
        }

        private static Vm changed(Vm vm, Operation done) {
            if (done.task() instanceof VmOperation.ChangeDevices change) {
                return VmBuilder.builder(vm)
                        .blueprint(vm.blueprint().with(change.to()))
                        .changeKey(change.key() == null ? vm.changeKey() : change.key())
                        .build();
            } else if (done.task() instanceof VmOperation.MoveDisks move) {
                Vm moved = vm.with(vm.blueprint().in(move.datastore()));
                return !vm.hasDisks()
                        ? moved
                        : moved.withDatastoreId(move.datastoreId())
                                .with(new OldCopy(
                                        vm.latest().placement(),
                                        done.number(),
                                        vm.blueprint().datastore(),
                                        List.of(),
                                        false,
                                        false));
            }
            return DiskMigration.of(vm)
                    .map(DiskMigration::completed)
                    .map(moved -> moved.with(moved.latest().endedAt(requireNonNull(done.target())))
                            .withLeftover(done.target()))
                    .orElse(vm);
        }
    }

    record OperationFailed(String what, String failure, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            Operation failed = vm.latestOperation();
            // After a restore from a backup, the copy that seems unfinished may be the only one.
            return unfinishedCopy(vm, failed)
                    .filter(copy -> failed.number() > vm.life().floor())
                    .map(vm::with)
                    .orElse(vm)
                    .withLeftover(failed.target())
                    .with(failed.reduced(new Operation.Result(failure, at)));
        }

        private static Optional<OldCopy> unfinishedCopy(Vm vm, Operation failed) {
            return failed.task() instanceof VmOperation.MoveDisks move
                    ? Optional.of(new OldCopy(
                            vm.latest().placement(), failed.number(), move.datastore(), List.of(), true, false))
                    : DiskMigration.of(vm).map(DiskMigration::onTarget);
        }

        @Override
        public String why() {
            return what + ": " + failure;
        }
    }

    record MigrationRequested(
            long number,
            @Nullable String host,
            List<String> notOn,
            Instant deadline,
            String why,
            Operation.@Nullable Destination disks,
            Instant at)
            implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().withNewTicket())
                    .with(new Operation(
                            number,
                            VmOperation.Migrate.KIND,
                            host,
                            null,
                            new Operation.Move(notOn, deadline, null, disks),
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
            Operation move = vm.latestOperation();
            DiskMove disks = DiskMigration.of(vm).map(DiskMigration::order).orElse(null);
            return vm.with(move.doing(
                    move.movesStoppedVm()
                            ? new VmOperation.SendDisks(endpoint, disks)
                            : new VmOperation.Migrate(endpoint, disks)));
        }
    }

    /** The source has no guest any more. With a doubt, it is not known whether the target has. */
    record Migrated(@Nullable String doubt, @Nullable Usage usage, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            Operation move = vm.latestOperation();
            Vm moved = DiskMigration.of(vm).map(DiskMigration::completed).orElse(vm);
            return moved.with(moved.latest().movedTo(requireNonNull(move.target()), doubt))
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

    /** Its disks are those on the source again. */
    record DisksReturned(OldCopy source, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return DiskMigration.returned(vm, source);
        }

        @Override
        public String why() {
            return "only the disks on " + source.placement().host() + " are known to be whole";
        }
    }

    record OldCopyDropped(OldCopy copy, Instant at) implements OperationEvent {
        @Override
        public Vm evolve(Vm vm) {
            return vm.without(copy);
        }

        @Override
        public String why() {
            return "the unused copy of its disks on " + copy.placement().host() + " is removed";
        }
    }
}
