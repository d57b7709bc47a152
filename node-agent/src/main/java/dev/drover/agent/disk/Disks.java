package dev.drover.agent.disk;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.MountedFileSystem;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes, grows, copies and removes VMs' disks. */
public final class Disks {
    /** More than the agent's reserve, which is not for guests. */
    private static final long ROOM_TO_GO_ON = 32 << 20;

    private static final String DRAFT = "draft-";
    private static final Pattern DRAFTS_OF_ATTEMPT = Pattern.compile(DRAFT + "(\\d{1,10})-\\w+");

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

    public Disks with(QemuImg another) {
        return new Disks(stores, images, another, accounts);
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

    /** The datastore of a VM whose disks were made before. */
    public Datastore existing(String id, Blueprint vm) throws IOException {
        Datastore store = stores.of(vm);
        if (!allExist(store, id, vm)) {
            throw new IOException("its disks are gone from " + store.home(id) + "; restore them, or delete the VM");
        }
        accounts.admit(store, id);
        return store;
    }

    /** For a guest that is to migrate here, whose source may not have made the links. */
    public Datastore linked(String id, Blueprint vm) throws IOException {
        Datastore store = existing(id, vm);
        for (Disk disk : Disk.plan(vm)) {
            Disk.Image backing = disk.backing();
            if (backing != null) {
                accounts.link(store, id, backing.sha256());
            }
        }
        return store;
    }

    private static boolean allExist(Datastore store, String id, Blueprint vm) throws IOException {
        Set<Path> present = Set.copyOf(Directories.list(store.home(id), "*.qcow2"));
        return IntStream.range(0, vm.spec().disks().size()).allMatch(index -> present.contains(store.disk(id, index)));
    }

    /**
     * Keeps a whole set that is already there, as a guest may have run on it unknown to the server. Drafts have a new directory
     * each time, so a dead agent's qemu-img can spoil nothing.
     */
    public Datastore make(Attempt attempt, Blueprint vm) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = stores.of(vm);
        dropEarlierDrafts(store, attempt);
        if (allExist(store, id, vm)) {
            return store;
        }
        List<Disk> disks = Disk.plan(vm);
        List<Path> placed = new ArrayList<>();
        boolean whole = false;
        try {
            Path drafts = drafts(store, attempt);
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
            releaseImagesOfFullClones(store, id, disks);
            dropDrafts(store, attempt);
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

    private void create(Datastore store, String id, Disk disk, Path drafts) throws IOException, InterruptedException {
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
    }

    private Path fetch(Datastore store, String id, Disk.Image image) throws IOException, InterruptedException {
        if (Files.notExists(store.use(id, image.sha256()))) {
            Files.write(store.use(id, image.sha256()), new byte[0]);
        }
        images.fetch(store, image);
        accounts.link(store, id, image.sha256());
        return accounts.image(store, id, image.sha256());
    }

    private void releaseImagesOfFullClones(Datastore store, String id, List<Disk> disks) throws IOException {
        for (Disk disk : disks) {
            Disk.Image image = disk.image();
            if (image != null && disks.stream().noneMatch(other -> image.equals(other.backing()))) {
                accounts.unlink(store, id, image.sha256());
                Files.deleteIfExists(store.use(id, image.sha256()));
            }
        }
    }

    /** For a VM that is not running: its disks get their images, and the size that a resize or a revert has left them short of. */
    public Datastore ready(Attempt attempt, Blueprint vm) throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = existing(id, vm);
        dropEarlierDrafts(store, attempt);
        for (Disk disk : Disk.plan(vm)) {
            Path file = store.disk(id, disk.index());
            if (accounts.needsCopy(id, file) || isLockedByDeadHost(vm, file)) {
                replaceByCopy(store, attempt, file);
            }
            Disk.Image backing = disk.backing();
            if (backing != null) {
                fetch(store, id, backing);
            }
            if (QemuImg.size(file) < disk.sizeBytes()) {
                // The size changes last, as it is what says that nothing is left to do.
                if (disk.swap()) {
                    formatAgain(store, attempt, disk);
                }
                qemuImg(id).resize(file, disk.sizeBytes());
            }
        }
        return store;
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

    /** The copy is a new file, so it has no lock, and is the VM's own. */
    private void replaceByCopy(Datastore store, Attempt attempt, Path disk) throws IOException, InterruptedException {
        try {
            Path copy = accounts.newFile(
                    attempt.workload().id(), drafts(store, attempt).resolve("copy"));
            qemuImg.duplicate(disk, copy);
            AtomicFiles.sync(copy);
            qemuImg.requireLeases();
            Files.move(copy, disk, StandardCopyOption.ATOMIC_MOVE);
            AtomicFiles.sync(requireNonNull(disk.getParent()));
        } finally {
            dropDrafts(store, attempt);
        }
    }

    private void formatAgain(Datastore store, Attempt attempt, Disk swap) throws IOException, InterruptedException {
        try {
            String id = attempt.workload().id();
            qemuImg(id)
                    .formatAsSwap(
                            store.disk(id, swap.index()),
                            swap.sizeBytes(),
                            accounts.newFile(id, drafts(store, attempt).resolve("swap")));
        } finally {
            dropDrafts(store, attempt);
        }
    }

    /** Uploads a copy that needs no image and has no snapshots. */
    public void save(Attempt attempt, Blueprint vm, int index, long operation, Cluster cluster)
            throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = ready(attempt, vm);
        try {
            Path copy = accounts.newFile(id, drafts(store, attempt).resolve("saved"));
            Path disk = store.disk(id, index);
            Disk.Image image = Disk.plan(vm).get(index).backing();
            if (image == null) {
                qemuImg(id).copy(disk, "qcow2", copy, QemuImg.size(disk));
            } else {
                qemuImg(id).flatten(disk, accounts.image(store, id, image.sha256()), image.format(), copy);
            }
            cluster.saveDisk(id, operation, copy);
        } finally {
            dropDrafts(store, attempt);
        }
    }

    private Path drafts(Datastore store, Attempt attempt) throws IOException {
        Path home = Files.createDirectories(store.home(attempt.workload().id()), Directories.OWNER_ONLY);
        accounts.admit(store, attempt.workload().id());
        dropDrafts(store, attempt);
        return Files.createTempDirectory(home, DRAFT + attempt.number() + "-");
    }

    private static void dropDrafts(Datastore store, Attempt attempt) throws IOException {
        Directories.clear(store.home(attempt.workload().id()), DRAFT + attempt.number() + "-*");
    }

    /** An agent that froze just before it named its drafts then finds none to put over this attempt's disks. */
    private static void dropEarlierDrafts(Datastore store, Attempt attempt) throws IOException {
        Path home = store.home(attempt.workload().id());
        for (Path drafts : Directories.list(home, DRAFT + "*")) {
            Matcher name = DRAFTS_OF_ATTEMPT.matcher(drafts.getFileName().toString());
            if (name.matches() && Long.parseLong(name.group(1)) < attempt.number()) {
                Directories.clear(home, name.group());
            }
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
        dropDrafts(store, attempt);
        if (Directories.list(home, "{*.qcow2," + DRAFT + "*}").isEmpty()) {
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
