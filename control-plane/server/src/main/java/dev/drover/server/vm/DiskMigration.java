package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.DevicesBuilder;
import dev.drover.protocol.agent.DiskMove;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.server.dispatch.Placement;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The two copies of a VM's disks in a migration that takes them along. The VM has one of them at any time, and changes to the
 * target's only on the word that it is whole.
 */
record DiskMigration(Vm vm, Operation operation, Operation.Destination destination, Placement target) {
    /** Empty unless the VM's latest operation is such a one, and has a target. */
    static Optional<DiskMigration> of(Vm vm) {
        Operation last = vm.operation();
        Operation.Destination destination = last == null ? null : last.destination();
        Placement target = last == null ? null : last.target();
        return destination == null || target == null
                ? Optional.empty()
                : Optional.of(new DiskMigration(vm, vm.latestOperation(), destination, target));
    }

    DiskMove order() {
        return new DiskMove(operation.number(), movesOwn(), destination.live());
    }

    /** The VM as its target is to have it. */
    Blueprint arriving() {
        String copy = vm.id() + "-" + operation.number();
        return located(
                vm.blueprint(),
                destination.datastore(),
                vm.blueprint().localVolumes().stream()
                        .map(volume -> volume.copiedTo(target.host(), copy))
                        .toList());
    }

    OldCopy onTarget() {
        return new OldCopy(
                target,
                operation.number(),
                movesOwn() ? destination.datastore() : null,
                arriving().localVolumes(),
                true,
                false);
    }

    /** The caller moves the run. */
    Vm completed() {
        OldCopy onSource = new OldCopy(
                vm.latest().placement(),
                operation.number(),
                movesOwn() ? vm.blueprint().datastore() : null,
                vm.blueprint().localVolumes(),
                false,
                destination.live());
        return vm.with(arriving()).withDatastoreId(destination.datastoreId()).with(onSource);
    }

    /** For a VM whose source was lost, and whose target then never ran it. Only the source's copy is known to be whole. */
    static Vm returned(Vm vm, OldCopy source) {
        Blueprint arrived = vm.blueprint();
        Placement target = vm.latest().placement();
        List<VolumeFile> volumes = source.volumes().stream()
                .map(volume -> volume.copiedTo(source.placement().host(), volume.copy()))
                .toList();
        return vm.without(source)
                .with(new OldCopy(
                        target,
                        source.operation(),
                        source.datastore() == null ? null : arrived.datastore(),
                        arrived.localVolumes(),
                        true,
                        true))
                .with(located(arrived, requireNonNullElse(source.datastore(), arrived.datastore()), volumes))
                .with(vm.latest().endedAt(source.placement()))
                .withDatastoreId(null);
    }

    private boolean movesOwn() {
        return vm.spec().sharedDatastore() == null
                || !destination.datastore().equals(vm.blueprint().datastore());
    }

    private static Blueprint located(Blueprint vm, String datastore, List<VolumeFile> local) {
        List<VolumeFile> volumes = Stream.concat(
                        vm.volumes().stream().filter(volume -> !volume.isLocal()), local.stream())
                .toList();
        return vm.with(DevicesBuilder.builder(vm.devices()).volumes(volumes).build())
                .in(datastore);
    }
}
