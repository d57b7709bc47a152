package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Snapshots inside a VM's writable qcow2 files. libvirt knows nothing of them, so the VM can still migrate. All is safe to redo. */
record Snapshots(Disks disks, QemuImg qemuImg, Hypervisor hypervisor) {
    /** @param domain absent while the VM is stopped */
    record Subject(Attempt attempt, Blueprint vm, @Nullable String domain) {}

    void take(Subject vm, long number) throws IOException, InterruptedException {
        // What an earlier try left may be of only some disks.
        delete(vm, number);
        try {
            if (vm.domain() != null) {
                hypervisor.takeSnapshot(vm.domain(), name(number));
            } else {
                for (Path disk : writable(vm)) {
                    qemuImg.takeSnapshot(disk, name(number));
                }
            }
        } catch (IOException e) {
            try {
                delete(vm, number);
            } catch (IOException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
    }

    void delete(Subject vm, long number) throws IOException, InterruptedException {
        if (vm.domain() != null) {
            hypervisor.deleteSnapshot(vm.domain(), name(number));
            return;
        }
        for (Path disk : writable(vm)) {
            if (qemuImg.hasSnapshot(disk, name(number))) {
                qemuImg.deleteSnapshot(disk, name(number));
            }
        }
    }

    /** Throws unless every disk has it, before a guest is killed or any disk is reverted. */
    void require(Subject vm, long number) throws IOException, InterruptedException {
        for (Path disk : writable(vm)) {
            if (!qemuImg.hasSnapshot(disk, name(number))) {
                throw new IOException(disk + " does not hold that snapshot; nothing was changed");
            }
        }
    }

    /** Only while no guest runs. */
    void revert(Subject vm, long number) throws IOException, InterruptedException {
        for (Path disk : writable(vm)) {
            qemuImg.revert(disk, name(number));
        }
    }

    private List<Path> writable(Subject vm) throws IOException {
        String id = vm.attempt().workload().id();
        Datastore store = disks.existing(id, vm.vm());
        return Disk.plan(vm.vm()).stream()
                .filter(disk -> !disk.readOnly())
                .map(disk -> store.disk(id, disk.index()))
                .toList();
    }

    private static String name(long number) {
        return "drover-" + number;
    }
}
