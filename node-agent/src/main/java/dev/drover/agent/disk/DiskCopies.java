package dev.drover.agent.disk;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.DevicesBuilder;
import dev.drover.protocol.agent.DiskMove;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Makes and removes the second copy of a VM's files that a move needs. A copy is marked with its operation's number before
 * anything is written to it, so that an order which comes late can remove no other.
 */
public record DiskCopies(Disks disks) {
    /** What a VM's home holds beside its disks that must go wherever they do. */
    private static final String OTHER_FILES = "seed.iso,context.iso,firmware.vars,tpm.state,console.log,reverting";

    private static final String VOLUME = "volume-";

    /** The disks that a move takes along. */
    public static List<Disk> moving(Blueprint vm, DiskMove move) {
        return Disk.plan(vm).stream()
                .filter(disk ->
                        disk.volume() == null ? move.own() : disk.volume().isLocal())
                .toList();
    }

    /** Of those, the ones that QEMU copies, as its guest may be writing them. */
    public static List<Disk> mirrored(Blueprint vm, DiskMove move) {
        return moving(vm, move).stream()
                .filter(disk -> move.live() && !disk.readOnly())
                .toList();
    }

    /** All the rest, by the names under which {@link #create} takes them. */
    public Map<String, Path> files(String id, Blueprint vm, DiskMove move) throws IOException {
        Datastore store = disks.existing(id, vm);
        Map<String, Path> files = new TreeMap<>();
        for (Disk disk : moving(vm, move)) {
            if (!mirrored(vm, move).contains(disk)) {
                files.put(name(disk), disks.file(store, id, disk));
            }
        }
        if (move.own()) {
            Directories.list(store.home(id), "{" + OTHER_FILES + "}")
                    .forEach(file -> files.put(file.getFileName().toString(), file));
        }
        return files;
    }

    /** Makes the place where the blueprint has the VM, with its images, and empty disks for QEMU to fill. */
    public void prepare(Attempt attempt, Blueprint vm, DiskMove move) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = disks.stores().of(vm);
        if (move.own()) {
            Path home = Files.createDirectories(store.home(id), Directories.OWNER_ONLY);
            if (!Directories.list(home, "*.qcow2").isEmpty() && OperationMark.last(home) != move.operation()) {
                throw new IOException("another copy of its disks is in " + home
                        + "; try again shortly, or remove that if it is left over");
            }
            OperationMark.set(home, move.operation());
            AtomicFiles.sync(home);
            AtomicFiles.sync(store.vms());
            disks.accounts().admit(store, id);
            disks.fetchImages(store, id, vm);
        }
        for (Disk disk : moving(vm, move)) {
            Disk empty = new Disk(disk.index(), disk.sizeBytes(), disk.backing(), false, false, false, disk.volume());
            disks.replace(store, attempt, empty, drafts -> disks.create(store, id, empty, drafts));
        }
    }

    /** The empty file that is to get what the source sends under this name. */
    public Path create(String id, Blueprint vm, DiskMove move, String name) throws IOException {
        Datastore store = disks.stores().of(vm);
        Optional<Disk> disk = moving(vm, move).stream()
                .filter(each -> name(each).equals(name))
                .findFirst();
        if (disk.isEmpty()
                && !(move.own() && List.of(OTHER_FILES.split(",", -1)).contains(name))) {
            throw new IOException("the VM has no file " + Checks.shortened(name));
        }
        Path file = disk.isPresent()
                ? disks.file(store, id, disk.get())
                : store.home(id).resolve(name);
        Files.deleteIfExists(file);
        return name.matches("console.log|reverting")
                ? Files.createFile(file, AtomicFiles.PRIVATE)
                : disks.accounts().newFile(id, file);
    }

    /** Of a stopped VM's own files, to another datastore of this host. */
    public void copy(Attempt attempt, Blueprint vm, String datastore, long operation)
            throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Blueprint from = withoutVolumes(vm);
        Blueprint to = from.in(datastore);
        DiskMove move = new DiskMove(operation, true, false);
        Map<String, Path> files = files(id, from, move);
        prepare(attempt, to, move);
        for (Map.Entry<String, Path> file : files.entrySet()) {
            Path copy = create(id, to, move, file.getKey());
            disks.qemuImg(id).duplicate(file.getValue(), copy);
            AtomicFiles.sync(copy);
        }
        AtomicFiles.sync(disks.stores().of(to).home(id));
    }

    /** Returns whether the VM's own files were the copy that is meant. */
    public boolean drop(Order.DropDisks order) throws IOException {
        for (VolumeFile volume : order.volumes()) {
            Files.deleteIfExists(disks.stores().open(volume.sharedDatastore()).volume(volume));
        }
        String name = order.datastore();
        if (name == null) {
            return false;
        }
        String id = order.attempt().workload().id();
        Datastore store = disks.stores().open(name.equals(VmSpec.LOCAL) ? null : name);
        long last = OperationMark.last(store.home(id));
        if (order.made() ? last != order.operation() : last >= order.operation()) {
            return false;
        }
        // The mark goes last, so that a second try still knows the copy.
        Directories.clear(store.home(id), "{*.qcow2,uses-*,images,draft-*,backup-*," + OTHER_FILES + "}");
        OperationMark.remove(store.home(id));
        if (store.id() != null) {
            disks.erase(id, name);
        }
        return true;
    }

    private static Blueprint withoutVolumes(Blueprint vm) {
        return vm.with(DevicesBuilder.builder(vm.devices())
                .disks(vm.spec().numberedDisks().values().stream()
                        .filter(disk -> disk.volume() == null)
                        .toList())
                .volumes(List.of())
                .build());
    }

    private static String name(Disk disk) {
        return disk.volume() == null
                ? "disk" + disk.index()
                : VOLUME + disk.volume().id();
    }
}
