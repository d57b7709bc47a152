package dev.drover.agent.disk;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Each VM's QEMU and qemu-img run under a uid of that VM's own, which has no account. It can pass through the directories
 * above the VM's, and open only the VM's own files.
 *
 * An agent that is not root cannot do this. Nor can it give a file away where root is squashed. There the VM makes the file
 * itself, and the agent reaches it through the group that root is mapped to. */
public final class GuestAccounts {
    public static final GuestAccounts NONE = new GuestAccounts(null);

    /** Above those of people and of containers. The same on every host, so that shared disks keep their owner. */
    private static final int FIRST_UID = 1_900_000_000;

    private static final int UIDS = 200_000_000;
    private static final int OTHERS_PASS = 0b001;
    private static final String LINKS = "images";
    private static final int ANYONE_MAKES_IN_MY_GROUP = 02733;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** What lets them through closed directories, and at /dev/kvm. */
    private final @Nullable Integer group;

    /** A lock for each datastore, so that one that hangs holds up no other, with the directories that were opened for it. */
    private final Map<Path, Set<Path>> opened = new ConcurrentHashMap<>();

    private GuestAccounts(@Nullable Integer group) {
        this.group = group;
    }

    public static GuestAccounts ofThisHost() throws IOException {
        Path kvm = Path.of("/dev/kvm");
        int group = Files.exists(kvm) ? (Integer) Files.getAttribute(kvm, "unix:gid") : 0;
        return Account.current().isRoot() ? new GuestAccounts(group == 0 ? FIRST_UID : group) : NONE;
    }

    /** A /dev/kvm that only root may open is of no use to a guest. */
    public boolean mayUseKvm() throws IOException {
        return group == null
                || group != FIRST_UID
                || Files.getPosixFilePermissions(Path.of("/dev/kvm")).contains(PosixFilePermission.OTHERS_WRITE);
    }

    public Optional<Account> of(String vm) {
        return Optional.ofNullable(group)
                .map(gid -> new Account(FIRST_UID + 1 + (int) (Long.parseLong(vm) % UIDS), gid));
    }

    /** What comes before a program that is to run as the VM. */
    public List<String> wrapper(String vm) {
        return of(vm).map(account -> List.of(
                        "setpriv",
                        "--reuid=" + account.uid(),
                        "--regid=" + account.gid(),
                        "--clear-groups",
                        "--no-new-privs"))
                .orElse(List.of());
    }

    /** Where the VM finds an image. The datastore's own directory of them is closed, since most are other users'. */
    public Path image(Datastore store, String vm, String sha256) {
        return group == null
                ? store.image(sha256)
                : store.home(vm).resolve(LINKS).resolve(sha256);
    }

    void link(Datastore store, String vm, String sha256) throws IOException {
        Path link = image(store, vm, sha256);
        if (group != null && Files.notExists(link, LinkOption.NOFOLLOW_LINKS)) {
            Path links = store.home(vm).resolve(LINKS);
            if (!squashesRoot(store.home(vm))) {
                give(vm, Files.createDirectories(links, Directories.OWNER_ONLY));
            } else if (Files.notExists(links)) {
                makeAs(vm, "mkdir", links);
            }
            setMode(store.images(), "rwx------");
            setMode(store.image(sha256), "r--r--r--");
            Files.createLink(link, store.image(sha256));
        }
    }

    void unlink(Datastore store, String vm, String sha256Glob) throws IOException {
        Path links = store.home(vm).resolve(LINKS);
        Directories.clear(links, sha256Glob);
        if (Directories.list(links, "*").isEmpty()) {
            Files.deleteIfExists(links);
        }
    }

    /** Gives the VM its disks and CDs, also those that an earlier release left open or root's, and a way to them. */
    public void admit(Datastore store, String vm) throws IOException {
        if (group == null) {
            return;
        }
        openWayTo(store);
        List<Path> files = Directories.list(store.home(vm), "*");
        boolean squashed = !files.isEmpty() && squashesRoot(store.home(vm));
        for (Path file : files) {
            if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                    && !file.toString().endsWith(".new")
                    && !(squashed && owns(vm, file))) {
                setMode(file, "rw-------");
                if (!squashed && file.toString().matches(".*\\.(qcow2|iso|vars|state)")) {
                    give(vm, file);
                }
            }
        }
        setMode(store.home(vm), "rwx--x--x");
    }

    /** A volume is the file of whichever VM has it now. Where root is squashed, that takes a copy. */
    void admitToVolume(Datastore store, String vm, Path file) throws IOException {
        if (group != null) {
            Files.createDirectories(store.vms(), Directories.OWNER_ONLY);
            openWayTo(store);
            setMode(store.volumes(), "rwx--x--x");
            if (Files.exists(file) && !squashesRoot(store.volumes())) {
                give(vm, file);
            }
        }
    }

    /** The one place where its QEMU and its TPM can make sockets. */
    public Path newDirectory(String vm, Path directory) throws IOException {
        Directories.remove(directory);
        give(vm, Files.createDirectory(directory, Directories.OWNER_ONLY));
        return directory;
    }

    /** Whether the VM can have this file only as a copy of its own making. */
    boolean needsCopy(String vm, Path file) throws IOException {
        return group != null && !owns(vm, file) && squashesRoot(requireNonNull(file.getParent()));
    }

    /** Once its CDs or its firmware's files have been written, and while it does not run. */
    public void giveFiles(String vm, List<Path> cds) throws IOException {
        for (Path cd : cds) {
            if (needsCopy(vm, cd)) {
                Path copy = cd.resolveSibling(cd.getFileName() + ".new");
                Files.deleteIfExists(copy);
                Files.write(newFile(vm, copy), Files.readAllBytes(cd));
                Files.move(copy, cd, StandardCopyOption.ATOMIC_MOVE);
            }
        }
    }

    /** An empty file that only the VM may write, in a directory that it cannot change. */
    Path newFile(String vm, Path file) throws IOException {
        Path directory = requireNonNull(file.getParent());
        if (group != null) {
            setMode(directory, "rwx--x--x");
        }
        if (group != null && squashesRoot(directory)) {
            makeAs(vm, "touch", file);
        } else {
            give(vm, Files.createFile(file, AtomicFiles.PRIVATE));
        }
        return file;
    }

    /** Of a directory that the agent made. */
    private static boolean squashesRoot(Path directory) throws IOException {
        return !Files.getAttribute(directory, "unix:uid").equals(0);
    }

    /** It is made in a directory whose name nobody else can learn, and from which it takes its group. */
    private void makeAs(String vm, String program, Path path) throws IOException {
        Path secret = Files.createTempDirectory(requireNonNull(path.getParent()), "making-");
        try {
            Files.setAttribute(secret, "unix:mode", ANYONE_MAKES_IN_MY_GROUP);
            // The name is in the environment, since anyone can read a command line.
            List<String> command = new ArrayList<>(wrapper(vm));
            command.addAll(List.of("sh", "-c", "umask 007 && cd \"$PLACE\" && exec \"$0\" made", program));
            Programs.Result result = Programs.run(command, Map.of("PLACE", secret.toString()), PATIENCE);
            if (result.exitCode() != 0) {
                throw new IOException("cannot make " + path + " as the VM's own: " + result.output());
            }
            Files.move(secret.resolve("made"), path, StandardCopyOption.ATOMIC_MOVE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while making " + path);
        } finally {
            Files.deleteIfExists(secret.resolve("made"));
            Files.delete(secret);
        }
    }

    private boolean owns(String vm, Path file) throws IOException {
        return Files.getAttribute(file, "unix:uid").equals(of(vm).orElseThrow().uid());
    }

    private void give(String vm, Path file) throws IOException {
        Account account = of(vm).orElse(null);
        if (account != null && !Files.getAttribute(file, "unix:uid").equals(account.uid())) {
            Files.setAttribute(file, "unix:uid", account.uid(), LinkOption.NOFOLLOW_LINKS);
        }
    }

    /** The homes are closed first, since the directory above them was all that guarded them. */
    private void openWayTo(Datastore store) throws IOException {
        Set<Path> done = opened.computeIfAbsent(store.root(), first -> new HashSet<>());
        synchronized (done) {
            if (!isOpen(store.vms())) {
                for (Path home : Directories.list(store.vms(), "[1-9]*")) {
                    setMode(home, "rwx------");
                }
                setMode(store.vms(), "rwx--x--x");
            }
            if (store.id() != null) {
                setMode(store.root(), "rwx--x--x");
            }
            openWayThrough(store.root(), done);
        }
    }

    /** QEMU reads a key that the system's libvirtd leaves here, where Debian lets in only libvirt's own account. */
    public void admitToSystemDaemon() throws IOException {
        Path state = Path.of("/var/lib/libvirt/qemu");
        Set<Path> done = opened.computeIfAbsent(state, first -> new HashSet<>());
        synchronized (done) {
            if (group != null) {
                openWayThrough(state, done);
            }
        }
    }

    private void openWayThrough(Path directory, Set<Path> done) throws IOException {
        for (Path above = directory; above != null; above = above.getParent()) {
            // A chmod closes the list's mask, which shows as the group's bits.
            boolean masked = !Files.getPosixFilePermissions(above).contains(PosixFilePermission.GROUP_EXECUTE);
            if (!isOpen(above) && (masked || !done.contains(above))) {
                letThrough(above);
                done.add(above);
            }
        }
    }

    private static boolean isOpen(Path directory) throws IOException {
        return ((Integer) Files.getAttribute(directory, "unix:mode") & OTHERS_PASS) != 0;
    }

    /** For the guests' group alone, and only to pass through. */
    private void letThrough(Path directory) throws IOException {
        String failure;
        try {
            Programs.Result result =
                    Programs.run(List.of("setfacl", "-m", "g:" + group + ":x", "--", directory.toString()), PATIENCE);
            failure = result.exitCode() == 0 ? null : result.output();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while opening " + directory);
        } catch (IOException e) {
            failure = "install the package acl";
        }
        if (failure != null) {
            throw new HostFault(
                    "its guests cannot reach their disks",
                    "guests cannot pass through " + directory + " (" + failure + "); or run chmod o+x on it");
        }
    }

    private static void setMode(Path file, String mode) throws IOException {
        Set<PosixFilePermission> wanted = PosixFilePermissions.fromString(mode);
        try {
            if (!Files.getPosixFilePermissions(file).equals(wanted)) {
                Files.setPosixFilePermissions(file, wanted);
            }
        } catch (NoSuchFileException e) {
            // Another VM has just been deleted.
        }
    }
}
