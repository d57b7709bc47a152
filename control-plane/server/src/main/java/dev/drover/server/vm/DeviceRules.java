package dev.drover.server.vm;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The rules by which a VM's disks, cards and CDs change. */
record DeviceRules(Vm vm, Instant now) {
    /** What needs no host is over at once. */
    Decision change(VmOperation.ChangeDevices change, String what) {
        Blueprint was = vm.blueprint();
        Operation busy = vm.underWay();
        if (vm.hasBeenAsked(change.key()) || (busy != null && change.equals(busy.task()))) {
            return Decision.NOTHING;
        } else if (busy != null || !(vm.isRunning() || vm.isIdle())) {
            return vm.refuse("It must be running, stopped or held.");
        } else if (!change.from().equals(was.devices())) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "The devices of VM " + vm.id() + " were changed meanwhile.",
                    "Look at them, and ask again.");
        }
        Blueprint next = was.with(change.to());
        var unused = next.spec().checked();
        requirePossible(was, next);
        Decision begun = Decision.record(
                new OperationEvent.OperationStarted(vm.nextOperation(), change.kind(), what, change, now));
        boolean makesOrRemovesFile = !ownDisks(was).equals(ownDisks(next))
                || next.volumes().stream()
                        .anyMatch(volume -> !volume.made() && !was.volumes().contains(volume));
        return (vm.isRunning() && !next.equals(was)) || (vm.hasDisks() && makesOrRemovesFile)
                ? begun
                : new Operations(vm, now).finishAtOnce(begun, null);
    }

    private void requirePossible(Blueprint was, Blueprint next) {
        HardwareSpec hardware = vm.spec().hardware();
        boolean plugs = !was.spec()
                .numberedDisks()
                .keySet()
                .equals(next.spec().numberedDisks().keySet());
        require(
                !(vm.isRunning() && plugs && hardware != null && hardware.isSata()),
                "its disks are SATA, which cannot be plugged while it runs",
                "Stop it first.");
        require(
                !vm.isRunning()
                        || was.spec().drives().size() == next.spec().drives().size(),
                "it has no such CD drive, and cannot get one while it runs",
                "Stop it first.");
        require(
                vm.snapshots().isEmpty() || ownDisks(was).containsAll(ownDisks(next)),
                "its snapshots would lack the new disk",
                "Delete them, or attach a volume.");
        require(
                !vm.spec().isProtected() || ownDisks(next).containsAll(ownDisks(was)),
                "it is protected",
                "Run drover vm set " + vm.id() + " --protect false.");
        String host = vm.current() != null ? vm.latest().placement().host() : vm.pinnedHost();
        for (VolumeFile volume : next.localVolumes()) {
            require(
                    host == null || volume.host() == null || volume.host().equals(host),
                    "it is on " + host + ", and the volume '" + volume.name() + "' is on " + volume.host(),
                    "Migrate it there, or use a volume in a shared datastore.");
        }
    }

    private void require(boolean holds, String obstacle, String remedy) {
        if (!holds) {
            throw new Refusal(
                            Refusal.Code.WRONG_STATE,
                            "VM " + vm.id() + " cannot be changed so, as " + obstacle + ".",
                            remedy)
                    .exception();
        }
    }

    private static Set<Integer> ownDisks(Blueprint vm) {
        return vm.spec().numberedDisks().entrySet().stream()
                .filter(disk -> disk.getValue().volume() == null)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }
}
