package dev.drover.agent.disk;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.MountedFileSystem;
import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes, grows, copies and removes VMs' disks. */
public final class Disks {
    /** More than the agent's reserve, which is not for guests. */
    private static final long ROOM_TO_GO_ON = 32 << 20;

    private final Datastores stores;
    private final ImageCache images;
    private final QemuImg qemuImg;

    private final GuestAccounts accounts;

    public Disks(Datastores stores, ImageCache images, QemuImg qemuImg, GuestAccounts accounts) {
        this.accounts = accounts;
        this.stores = stores;
        this.images = images;
        this.qemuImg = qemuImg;
    }

    /** The same, but each qemu-img is a holder of these leases. */
    public Disks under(HeldLeases leases) {
        return new Disks(stores, images, qemuImg.under(leases), accounts);
    }

    public QemuImg qemuImg(String id) {
        return qemuImg.as(accounts, id);
    }

    /** Whether a guest that found its datastore full could write again. */
    public boolean hasRoom(@Nullable String datastore) throws IOException {
        return stores.open(datastore).vms().toFile().getUsableSpace() > ROOM_TO_GO_ON;
    }

    public void requireLeases() throws IOException {
        qemuImg.requireLeases();
    }

    /** The datastore of its own disks, whether or not they are all there. */
    public Datastore home(String id, Blueprint vm) throws IOException {
        Datastore store = stores.of(vm);
        accounts.admit(store, id);
        return store;
    }

    Datastores stores() {
        return stores;
    }

    public GuestAccounts accounts() {
        return accounts;
    }

    /** {@code store} is that of the VM's own disks. */
    public Path file(Datastore store, String id, Disk disk) throws IOException {
        VolumeFile volume = disk.volume();
        return volume == null
                ? store.disk(id, disk.index())
                : stores.open(volume.sharedDatastore()).volume(volume);
    }

    /** The datastore of a VM whose disks were made before. */
    public Datastore existing(String id, Blueprint vm) throws IOException {
        Datastore store = stores.of(vm);
        if (!allExist(store, id, vm)) {
            throw new IOException("its disks are gone from " + store.home(id) + "; restore them, or delete the VM");
        }
        accounts.admit(store, id);
        for (VolumeFile volume : vm.volumes()) {
            admit(id, volume);
        }
        return store;
    }

    private void admit(String id, VolumeFile volume) throws IOException {
        Datastore store = stores.open(volume.sharedDatastore());
        if (!Files.exists(store.volume(volume))) {
            throw new IOException("the volume " + volume.name() + " is gone from " + store.volume(volume)
                    + "; restore it, or detach it");
        }
        accounts.admitToVolume(store, id, store.volume(volume));
    }

    /** For a guest that is to migrate here, whose source may not have made the links. */
    public Datastore linked(String id, Blueprint vm) throws IOException {
        Datastore store = existing(id, vm);
        for (Disk.Image image : Disk.imagesOf(vm)) {
            accounts.link(store, id, image.sha256());
        }
        return store;
    }

    private static boolean allExist(Datastore store, String id, Blueprint vm) throws IOException {
        Set<Path> present = Set.copyOf(Directories.list(store.home(id), "*.qcow2"));
        return Files.isDirectory(store.home(id))
                && own(vm).stream().allMatch(disk -> present.contains(store.disk(id, disk.index())));
    }

    private static List<Disk> own(Blueprint vm) {
        return Disk.plan(vm).stream().filter(disk -> disk.volume() == null).toList();
    }

    /**
     * Keeps a whole set that is already there, as a guest may have run on it unknown to the server. Drafts have a new directory
     * each time, so a dead agent's qemu-img can spoil nothing.
     */
    public Datastore make(Attempt attempt, Blueprint vm) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = stores.of(vm);
        Drafts.dropEarlier(store, attempt);
        for (Disk disk : Disk.plan(vm)) {
            if (disk.volume() != null) {
                add(attempt, vm, disk);
            }
        }
        if (allExist(store, id, vm)) {
            releaseUnusedImages(store, id, vm);
            return store;
        }
        List<Disk> disks = own(vm);
        List<Path> placed = new ArrayList<>();
        boolean whole = false;
        try {
            Path drafts = Drafts.create(store, attempt, accounts);
            for (Disk disk : disks) {
                create(store, id, disk, drafts);
            }
            // An agent that was frozen must not put these over the disks of the VM's next attempt.
            qemuImg.requireLeases();
            for (Disk disk : disks) {
                placed.add(Files.move(
                        drafts.resolve(Integer.toString(disk.index())),
                        store.disk(id, disk.index()),
                        StandardCopyOption.ATOMIC_MOVE));
            }
            releaseUnusedImages(store, id, vm);
            Drafts.drop(store, attempt);
            AtomicFiles.sync(store.home(id));
            if (store.id() != null) {
                AtomicFiles.sync(store.vms());
            }
            whole = true;
            return store;
        } catch (IOException e) {
            throw store.id() == null && Failures.isFullDisk(e)
                    ? new HostFault("its disk is full", Failures.describe(e))
                    : e;
        } finally {
            if (!whole) {
                // Shared ones stay, as the VM's next attempt may be running on them.
                if (store.id() == null) {
                    for (Path disk : placed) {
                        Files.deleteIfExists(disk);
                    }
                }
                tidy(store, attempt);
            }
        }
    }

    /** Readies a disk that no guest has open. One of the VM's own is made afresh, and a volume only if it never was. */
    public void add(Attempt attempt, Blueprint vm, Disk disk) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = stores.of(vm);
        Path file = file(store, id, disk);
        VolumeFile volume = disk.volume();
        if (volume == null || (!volume.made() && Files.notExists(file))) {
            replace(store, attempt, disk, drafts -> create(store, id, disk, drafts));
        }
        if (volume != null) {
            admit(id, volume);
        }
        ready(store, attempt, vm, disk);
    }

    interface Draft {
        Path makeIn(Path drafts) throws IOException, InterruptedException;
    }

    /** Makes a file beside where the disk belongs, and then puts it there. */
    void replace(Datastore store, Attempt attempt, Disk disk, Draft draft) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Path file = file(store, id, disk);
        Path drafts = Drafts.create(store, attempt, accounts);
        VolumeFile volume = disk.volume();
        try {
            if (volume != null) {
                Datastore volumes = stores.open(volume.sharedDatastore());
                Files.createDirectories(volumes.volumes(), Directories.OWNER_ONLY);
                accounts.admitToVolume(volumes, id, file);
                String prefix = volume.id() + "-" + Drafts.PREFIX;
                // An agent that was killed may have left one.
                Directories.clear(volumes.volumes(), prefix + "*");
                drafts = Files.createTempDirectory(volumes.volumes(), prefix);
            }
            Path made = draft.makeIn(drafts);
            AtomicFiles.sync(made);
            qemuImg.requireLeases();
            Files.move(made, file, StandardCopyOption.ATOMIC_MOVE);
            AtomicFiles.sync(requireNonNull(file.getParent()));
        } finally {
            Directories.remove(drafts);
            Drafts.drop(store, attempt);
        }
    }

    /** Removes the VM's own disks that it had and no longer has, and lets go of the images that it no longer needs. */
    public void dropRemoved(String id, Blueprint had, Blueprint has) throws IOException {
        Datastore store = stores.of(has);
        for (Disk disk : own(had)) {
            if (!has.spec().numberedDisks().containsKey(disk.index())) {
                Files.deleteIfExists(store.disk(id, disk.index()));
            }
        }
        releaseUnusedImages(store, id, has);
    }

    /** With whatever a copy or a draft of it has left. */
    public void remove(VolumeFile volume) throws IOException {
        Directories.clear(stores.open(volume.sharedDatastore()).volumes(), volume.id() + "[.-]*");
    }

    /** Its backings, its CDs and its context's files. */
    public void fetchImages(Datastore store, String id, Blueprint vm) throws IOException, InterruptedException {
        for (Disk.Image image : Disk.imagesOf(vm)) {
            fetch(store, id, image);
        }
    }

    Path create(Datastore store, String id, Disk disk, Path drafts) throws IOException, InterruptedException {
        Path file = accounts.newFile(id, drafts.resolve(Integer.toString(disk.index())));
        Disk.Image image = disk.image();
        if (image == null) {
            qemuImg(id).createBlank(file, disk.sizeBytes());
        } else if (disk.fullClone()) {
            qemuImg(id).copy(fetch(store, id, image), image.format(), file, image.sizeBytes());
        } else {
            fetch(store, id, image);
            // A relative name holds wherever a host mounts the directory.
            qemuImg(id)
                    .createLinked(
                            file,
                            disk.sizeBytes(),
                            store.home(id).relativize(store.image(image.sha256())),
                            image.format());
        }
        if (disk.swap()) {
            qemuImg(id)
                    .formatAsSwap(file, disk.sizeBytes(), accounts.newFile(id, drafts.resolve("swap" + disk.index())));
        }
        AtomicFiles.sync(file);
        return file;
    }

    /** Returns where the VM finds it. */
    public Path fetch(Datastore store, String id, Disk.Image image) throws IOException, InterruptedException {
        if (Files.notExists(store.use(id, image.sha256()))) {
            Files.write(store.use(id, image.sha256()), new byte[0]);
        }
        images.fetch(store, image);
        accounts.link(store, id, image.sha256());
        return accounts.image(store, id, image.sha256());
    }

    private void releaseUnusedImages(Datastore store, String id, Blueprint vm) throws IOException {
        Set<String> unused = store.imagesUsedBy(store.home(id));
        Disk.imagesOf(vm).forEach(image -> unused.remove(image.sha256()));
        for (String sha256 : unused) {
            accounts.unlink(store, id, sha256);
            Files.deleteIfExists(store.use(id, sha256));
        }
    }

    /** For a VM that is not running: its disks get their images, and the size that a resize or a revert has left them short of. */
    public Datastore ready(Attempt attempt, Blueprint vm) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = existing(id, vm);
        Drafts.dropEarlier(store, attempt);
        fetchImages(store, id, vm);
        for (Disk disk : Disk.plan(vm)) {
            ready(store, attempt, vm, disk);
        }
        return store;
    }

    private void ready(Datastore store, Attempt attempt, Blueprint vm, Disk disk)
            throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Path file = file(store, id, disk);
        if (accounts.needsCopy(id, file) || isLockedByDeadHost(vm, file)) {
            // The copy is a new file, so it has no lock, and is the VM's own.
            replace(store, attempt, disk, drafts -> {
                Path copy = accounts.newFile(id, drafts.resolve("copy"));
                qemuImg.duplicate(file, copy);
                return copy;
            });
        }
        if (QemuImg.size(file) < disk.sizeBytes()) {
            // The size changes last, as it is what says that nothing is left to do.
            if (disk.swap()) {
                formatAgain(store, attempt, disk);
            }
            qemuImg(id).resize(file, disk.sizeBytes());
        }
    }

    /** An exclusive lease, which is held by now, proves that whoever ran the VM before is gone. */
    private boolean isLockedByDeadHost(Blueprint vm, Path disk) throws IOException {
        if (qemuImg.held() == null
                || vm.spec().leaseUses().stream().allMatch(LeaseUse::shared)
                || !MountedFileSystem.of(disk).keepsLocksOfTheDead()) {
            return false;
        }
        try (FileChannel file = FileChannel.open(disk, StandardOpenOption.WRITE)) {
            return file.tryLock() == null;
        }
    }

    private void formatAgain(Datastore store, Attempt attempt, Disk swap) throws IOException, InterruptedException {
        try {
            String id = attempt.workload().id();
            qemuImg(id)
                    .formatAsSwap(
                            store.disk(id, swap.index()),
                            swap.sizeBytes(),
                            accounts.newFile(
                                    id, Drafts.create(store, attempt, accounts).resolve("swap")));
        } finally {
            Drafts.drop(store, attempt);
        }
    }

    /** Uploads a copy that needs no image and has no snapshots. */
    public void save(Attempt attempt, Blueprint vm, int index, long operation, Cluster cluster)
            throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = ready(attempt, vm);
        try {
            Path copy =
                    accounts.newFile(id, Drafts.create(store, attempt, accounts).resolve("saved"));
            Disk planned = Disk.plan(vm).stream()
                    .filter(each -> each.index() == index)
                    .findFirst()
                    .orElseThrow();
            Path disk = file(store, id, planned);
            Disk.Image image = planned.backing();
            if (image == null) {
                qemuImg(id).copy(disk, "qcow2", copy, QemuImg.size(disk));
            } else {
                qemuImg(id).flatten(disk, accounts.image(store, id, image.sha256()), image.format(), copy);
            }
            cluster.saveDisk(id, operation, copy);
        } finally {
            Drafts.drop(store, attempt);
        }
    }

    /** After an attempt that never said it had made its disks. Shared ones stay, as they may be another attempt's. */
    public void discard(Attempt attempt, @Nullable String datastore) throws IOException {
        Datastore store = stores.open(datastore);
        if (datastore == null) {
            Directories.clear(store.home(attempt.workload().id()), "*.qcow2");
        }
        tidy(store, attempt);
    }

    private void tidy(Datastore store, Attempt attempt) throws IOException {
        Path home = store.home(attempt.workload().id());
        Drafts.drop(store, attempt);
        if (Directories.list(home, "{*.qcow2," + Drafts.PREFIX + "*}").isEmpty()) {
            Directories.clear(home, "uses-*");
            accounts.unlink(store, attempt.workload().id(), "*");
            if (Directories.list(home, "*").isEmpty()) {
                Files.deleteIfExists(home);
            }
        }
    }

    public boolean anyExist(String id, @Nullable String datastore) throws IOException {
        return !Directories.list(stores.open(datastore).home(id), "*.qcow2").isEmpty();
    }

    /** Removes all that a VM has in a shared datastore. */
    public void erase(String id, String datastore) throws IOException {
        Datastore store = stores.open(datastore);
        // An I/O error must not pass for absence.
        if (!Files.notExists(store.home(id))) {
            Directories.clear(store.vms(), id);
            AtomicFiles.sync(store.vms());
        }
    }
}
