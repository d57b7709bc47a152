package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.work.Failures;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Snapshots inside a VM's writable qcow2 files. libvirt knows nothing of them, so the VM can still migrate. All is safe to redo. */
record Snapshots(Disks disks, Hypervisor hypervisor) {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);
    /** Beside the disks while they may be of different times. It holds the snapshot's number. */
    private static final String REVERTING = "reverting";

    /** @param domain absent while the VM is stopped */
    record Subject(Attempt attempt, Blueprint vm, @Nullable String domain) {}

    /** A user's snapshot leaves volumes out, since they go on to other VMs. A backup's has them. */
    void take(Subject vm, long number, boolean withVolumes) throws IOException, InterruptedException {
        finishRevert(vm);
        // What an earlier try left may be of only some disks.
        delete(vm, number);
        try {
            if (vm.domain() != null) {
                hypervisor.takeSnapshot(vm.domain(), name(number), withVolumes);
            } else {
                for (Path disk : writable(vm, withVolumes)) {
                    qemuImg(vm).takeSnapshot(disk, name(number));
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
        for (Path disk : writable(vm, true)) {
            // qemu-img lets two snapshots have one name, as after a try that was killed as it ended.
            while (qemuImg(vm).hasSnapshot(disk, name(number))) {
                qemuImg(vm).deleteSnapshot(disk, name(number));
            }
        }
        if (Objects.equals(unfinishedRevert(vm), number)) {
            Files.delete(mark(vm));
        }
    }

    /** Before a boot, on whichever host: sees to what operations that were cut short have left on the disks. */
    void settle(Subject vm, List<Long> discarded) throws IOException, InterruptedException {
        finishRevert(vm);
        for (long number : discarded) {
            try {
                delete(vm, number);
            } catch (IOException e) {
                LOG.warn(
                        "{} keeps the unlisted snapshot {}: {}",
                        vm.attempt().workload(),
                        name(number),
                        Failures.describe(e));
            }
        }
    }

    void finishRevert(Subject vm) throws IOException, InterruptedException {
        Long number = vm.domain() == null ? unfinishedRevert(vm) : null;
        if (number != null) {
            revert(vm, number);
        }
    }

    private @Nullable Long unfinishedRevert(Subject vm) throws IOException {
        Path mark = mark(vm);
        return Files.exists(mark) ? Long.valueOf(Files.readString(mark).strip()) : null;
    }

    private Path mark(Subject vm) throws IOException {
        String id = vm.attempt().workload().id();
        return disks.existing(id, vm.vm()).home(id).resolve(REVERTING);
    }

    /** Throws unless every disk has it, before a guest is killed or any disk is reverted. */
    void require(Subject vm, long number) throws IOException, InterruptedException {
        for (Path disk : writable(vm, false)) {
            if (!qemuImg(vm).hasSnapshot(disk, name(number))) {
                throw new IOException(disk + " does not hold that snapshot; nothing was changed");
            }
        }
    }

    /** Only while no guest runs. */
    void revert(Subject vm, long number) throws IOException, InterruptedException {
        Path mark = mark(vm);
        AtomicFiles.write(mark, Long.toString(number).getBytes(UTF_8));
        try {
            for (Path disk : writable(vm, false)) {
                qemuImg(vm).revert(disk, name(number));
            }
        } catch (IOException e) {
            throw new IOException(
                    "its revert is not finished, and is tried again before the disks are next used: "
                            + Failures.describe(e),
                    e);
        }
        Files.delete(mark);
        // A mark that came back after a power cut would undo what the guest writes from now on.
        AtomicFiles.sync(requireNonNull(mark.getParent()));
    }

    private List<Path> writable(Subject vm, boolean withVolumes) throws IOException {
        String id = vm.attempt().workload().id();
        Datastore store = disks.existing(id, vm.vm());
        List<Path> files = new ArrayList<>();
        for (Disk disk : Disk.plan(vm.vm())) {
            if (!disk.readOnly() && (withVolumes || disk.volume() == null)) {
                files.add(disks.file(store, id, disk));
            }
        }
        return files;
    }

    private QemuImg qemuImg(Subject vm) {
        return disks.qemuImg(vm.attempt().workload().id());
    }

    static String name(long number) {
        return "drover-" + number;
    }
}
