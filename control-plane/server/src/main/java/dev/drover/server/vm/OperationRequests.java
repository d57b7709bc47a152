package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The rules by which a VM takes or refuses each operation that a user asks for. */
record OperationRequests(Vm vm, @Nullable String subject, Instant now) implements VmOperation.Handler<Decision> {
    private static final int MOST_SNAPSHOTS = 64;

    @Override
    public Decision reboot(VmOperation.Reboot reboot) {
        return begin(reboot, vm.isRunning(), "Only a VM that has started can be rebooted.");
    }

    @Override
    public Decision takeSnapshot(VmOperation.TakeSnapshot take) {
        if (snapshot().isPresent()) {
            return Decision.refuse(
                    Refusal.Code.ALREADY_EXISTS,
                    "VM " + vm.id() + " already has a snapshot '" + subject + "'.",
                    "Delete it, or choose another name.");
        } else if (vm.spec().disks().stream().allMatch(disk -> disk.volume() != null || disk.readOnly())) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "A snapshot of VM " + vm.id()
                            + " would hold nothing, as it leaves out volumes and read-only disks.",
                    "Use drover vm backup.");
        } else if (vm.snapshots().size() >= MOST_SNAPSHOTS) {
            return Decision.refuse(
                    Refusal.Code.OVER_LIMIT,
                    "VM " + vm.id() + " already has " + MOST_SNAPSHOTS + " snapshots.",
                    "Delete one first.");
        }
        return onDisks(new VmOperation.TakeSnapshot(vm.nextOperation()));
    }

    @Override
    public Decision revert(VmOperation.Revert revert) {
        return vm.spec().isProtected() ? Lifecycle.refuseAsProtected(vm) : onSnapshot(VmOperation.Revert::new);
    }

    @Override
    public Decision deleteSnapshot(VmOperation.DeleteSnapshot delete) {
        return onSnapshot(VmOperation.DeleteSnapshot::new);
    }

    @Override
    public Decision saveDisk(VmOperation.SaveDisk save) {
        return vm.noSuchDisk(save.disk())
                .map(no -> Decision.refuse(no.code(), no.cause(), no.remedy()))
                .orElseGet(() -> begin(save, vm.isRestingWithDisks(), "It must have booted, and be stopped."));
    }

    @Override
    public Decision migrate(VmOperation.Migrate migrate) {
        return new MigrationRequests(vm, now).request(subject, null);
    }

    @Override
    public Decision sendDisks(VmOperation.SendDisks send) {
        return new MigrationRequests(vm, now).withDisks(subject);
    }

    /** A running guest has its files open, so they move only as it migrates. */
    @Override
    public Decision moveDisks(VmOperation.MoveDisks move) {
        if (move.datastore().equals(vm.blueprint().datastore())) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "VM " + vm.id() + " is already in the datastore " + move.datastore() + ".",
                    "Name another.");
        } else if (vm.hasDisks()
                && move.datastoreId() != null
                && move.datastoreId().equals(vm.latest().disks().datastoreId())) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    move.datastore() + " is the same directory as "
                            + vm.blueprint().datastore() + ".",
                    "Name another datastore.");
        } else if (vm.isRunning()) {
            return new MigrationRequests(vm, now)
                    .request(null, new Operation.Destination(move.datastore(), move.datastoreId(), true));
        }
        Decision begun = begin(move, vm.isIdle(), "It must be running, stopped or held.");
        return vm.hasDisks() || begun.events().isEmpty() ? begun : new Operations(vm, now).finishAtOnce(begun, null);
    }

    @Override
    public Decision changeDevices(VmOperation.ChangeDevices change) {
        return Decision.checked(() -> new DeviceRules(vm, now).change(change, requireNonNull(subject)));
    }

    @Override
    public Decision backup(VmOperation.Backup backup) {
        return onDisks(backup);
    }

    private Decision onSnapshot(LongFunction<VmOperation> numbered) {
        return snapshot()
                .map(snapshot -> onDisks(numbered.apply(snapshot.number())))
                .orElseGet(() -> Decision.refuse(
                        Refusal.Code.NOT_FOUND,
                        "VM " + vm.id() + " has no snapshot '" + Checks.shortened(requireNonNull(subject)) + "'.",
                        "See drover vm snapshot list."));
    }

    private Decision onDisks(VmOperation operation) {
        return begin(
                operation,
                vm.isRunning() || vm.isRestingWithDisks(),
                "It must be running, or have booted and be stopped.");
    }

    /** Asking again for what is under way changes nothing, so a request is safe to retry. */
    private Decision begin(VmOperation operation, boolean allowed, String remedy) {
        Operation busy = vm.underWay();
        if (busy != null
                && busy.is(operation.kind())
                && Objects.equals(busy.subject(), subject)
                && (!(operation instanceof VmOperation.SaveDisk) || operation.equals(busy.task()))
                && !vm.life().isBeingDeleted()) {
            return Decision.NOTHING;
        }
        return allowed && busy == null
                ? Decision.record(new OperationEvent.OperationStarted(
                        vm.nextOperation(), operation.kind(), subject, operation, now))
                : vm.refuse(remedy);
    }

    private Optional<SnapshotView> snapshot() {
        return vm.snapshots().stream()
                .filter(snapshot -> snapshot.name().equals(subject))
                .findFirst();
    }
}
