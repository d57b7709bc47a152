package dev.drover.agent.libvirt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.AtomicFiles;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A libvirtd that keeps all its files in one directory and outlives the agent, under the script {@code keeper.sh}.
 * Socket paths hold at most 108 bytes, so the directory is reached through a symbolic link in /tmp.
 */
public final class PrivateDaemon implements Daemon {
    private static final Duration START = Duration.ofSeconds(30);
    private static final Duration STOP = Duration.ofSeconds(3);
    private static final long POLL_MILLIS = 20;
    private static final Pattern QEMU_PID = Pattern.compile("<domstatus [^>]*pid='(\\d+)'");

    private static final String DAEMON_SETTINGS = """
            auth_unix_rw = "none"
            auth_unix_ro = "none"
            unix_sock_rw_perms = "0700"
            unix_sock_ro_perms = "0700"
            max_workers = 256
            log_outputs = "3:stderr"
            """;
    private static final String QEMU_SETTINGS = """
            stdio_handler = "file"
            security_driver = "none"
            max_core = 0
            """;
    private static final String QEMU_SETTINGS_FOR_ROOT = """
            user = "+0"
            group = "+0"
            dynamic_ownership = 0
            remember_owner = 0
            cgroup_controllers = []
            namespaces = []
            """;

    private final Path home;
    private final boolean root = Account.current().isRoot();

    /** Names the link in /tmp. The keeper restarts the daemon for as long as this file exists. */
    private final Path wanted;

    private final Path log;
    private boolean stopped;

    public PrivateDaemon(Path home) {
        this.home = home;
        this.wanted = home.resolve("wanted");
        this.log = home.resolve("libvirtd.log");
    }

    boolean wasStarted() {
        return Files.exists(wanted);
    }

    @Override
    public String setting() {
        return Hypervisors.PRIVATE;
    }

    @Override
    public String remedy() {
        if (process().isPresent()) {
            return "If it stays hung, kill the process in " + home.resolve("run/libvirtd.pid") + "; its guests run on.";
        }
        return "See " + log + ". It needs the packages libvirt-daemon and libvirt-daemon-driver-qemu"
                + (root ? ", and as root CAP_SYS_ADMIN; an ordinary user needs no such right." : ".");
    }

    @Override
    public synchronized String reach() throws IOException, InterruptedException {
        if (stopped) {
            throw new IOException("it has been stopped");
        }
        Path link = shortPath();
        Path socket = link.resolve("run/libvirt/libvirt-sock");
        Process keeper = process().isEmpty() ? startKeeper(link) : null;
        awaitSocket(socket, keeper);
        return "qemu+unix:///" + (root ? "system" : "session") + "?socket=" + socket;
    }

    /** A cleaner of /tmp may have taken the link. */
    @Override
    public synchronized void mend() throws IOException {
        if (wasStarted()) {
            shortPath();
        }
    }

    /** Keeps the name that running guests know, unless the link there is not ours. */
    private Path shortPath() throws IOException {
        Files.createDirectories(home, Directories.OWNER_ONLY);
        if (wasStarted()) {
            Path link = Path.of(Files.readString(wanted));
            if (!Files.exists(link, NOFOLLOW_LINKS)) {
                return Files.createSymbolicLink(link, home);
            }
            if (isOurs(link)) {
                return link;
            }
        }
        Path link = Path.of("/tmp", "drover-" + HexFormat.of().toHexDigits(new SecureRandom().nextLong()));
        AtomicFiles.write(wanted, link.toString().getBytes(UTF_8));
        return Files.createSymbolicLink(link, home);
    }

    private boolean isOurs(Path link) throws IOException {
        return Files.isSymbolicLink(link)
                && Files.getOwner(link, NOFOLLOW_LINKS).equals(Files.getOwner(wanted))
                && Files.readSymbolicLink(link).equals(home);
    }

    /** libvirt refuses a migration between daemons with one UUID, as those of one machine or of cloned machines have. */
    private static String ownIdentity() {
        return "host_uuid = \"" + UUID.randomUUID() + "\"\n";
    }

    /** Whether the daemon sees its own files at this path, in place of the host's. */
    public boolean hides(Path path) {
        return root
                && Stream.of("/run", "/var/run", "/var/log", "/var/cache", "/var/lib/libvirt")
                        .anyMatch(path::startsWith);
    }

    private Process startKeeper(Path link) throws IOException {
        for (String directory : List.of("etc/libvirt", "run/lock", "lib/libvirt", "log", "cache")) {
            Files.createDirectories(home.resolve(directory));
        }
        Files.writeString(home.resolve("etc/libvirt/libvirtd.conf"), DAEMON_SETTINGS + ownIdentity());
        Files.writeString(home.resolve("etc/libvirt/qemu.conf"), QEMU_SETTINGS + (root ? QEMU_SETTINGS_FOR_ROOT : ""));
        try (InputStream script = requireNonNull(PrivateDaemon.class.getResourceAsStream("keeper.sh"))) {
            AtomicFiles.write(home.resolve("keeper.sh"), script.readAllBytes());
        }
        dropDeadGuests();
        Files.write(log, new byte[0]);

        List<String> command = new ArrayList<>(List.of("sh", "keeper.sh", link.toString()));
        if (root) {
            command.addAll(0, List.of("unshare", "--mount", "--propagation", "slave"));
        }
        ProcessBuilder keeper = new ProcessBuilder(Reaper.around(command))
                .directory(home.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        keeper.environment().clear();
        keeper.environment().putAll(Map.of("PATH", Programs.searchPath(), "LC_ALL", "C.UTF-8"));
        return keeper.start();
    }

    /**
     * libvirt expects its run directory to be empty after a reboot. This one is not, and the daemon would kill whichever
     * processes now have its old guests' pids.
     */
    private void dropDeadGuests() throws IOException {
        for (Path status : statusFiles()) {
            if (guest(status).isEmpty()) {
                Files.deleteIfExists(status);
                Files.deleteIfExists(status.resolveSibling(domain(status) + ".pid"));
            }
        }
    }

    private List<Path> statusFiles() throws IOException {
        return Directories.list(home.resolve(root ? "run/libvirt/qemu" : "run/libvirt/qemu/run"), "*.xml");
    }

    private static String domain(Path status) {
        return status.getFileName().toString().replaceFirst("\\.xml$", "");
    }

    private static Optional<ProcessHandle> guest(Path status) throws IOException {
        Matcher pid = QEMU_PID.matcher(Files.readString(status, ISO_8859_1));
        return pid.find() && commandLine(pid.group(1)).contains("guest=" + domain(status) + ",")
                ? ProcessHandle.of(Long.parseLong(pid.group(1)))
                : Optional.empty();
    }

    /** The daemon gives no sign that it is ready, so this polls. An older keeper may be the one that brings it up. */
    private void awaitSocket(Path socket, @Nullable Process keeper) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + START.toNanos();
        while (!accepts(socket)) {
            if (keeper == null ? process().isEmpty() : !keeper.isAlive()) {
                List<String> said = Files.readAllLines(log, ISO_8859_1);
                throw new IOException("it exited" + (said.isEmpty() ? "" : " (" + said.get(said.size() - 1) + ")"));
            }
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("it does not open its socket");
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    private static boolean accepts(Path socket) {
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            channel.configureBlocking(false);
            return channel.connect(UnixDomainSocketAddress.of(socket));
        } catch (IOException e) {
            return false;
        }
    }

    /** The pid file outlives a crash, so its pid counts only if that is a libvirtd that works in this directory. */
    private Optional<ProcessHandle> process() {
        try {
            String pid = Files.readString(home.resolve("run/libvirtd.pid")).strip();
            return ProcessHandle.of(Long.parseLong(pid))
                    .filter(process -> commandLine(pid).contains("libvirtd") && worksHere(process));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** The process that the daemon and its guests descend from. */
    public Optional<ProcessHandle> keeper() {
        return process().map(daemon -> daemon.parent().filter(this::worksHere).orElse(daemon));
    }

    /** False for a zombie, which {@link ProcessHandle#isAlive} takes for alive. */
    private boolean worksHere(ProcessHandle process) {
        try {
            return Files.isSameFile(Path.of("/proc/" + process.pid() + "/cwd"), home);
        } catch (IOException e) {
            return false;
        }
    }

    private static String commandLine(String pid) {
        try {
            return Files.readString(Path.of("/proc", pid, "cmdline"), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }

    @Override
    public void forget(String domain) throws IOException {
        Files.deleteIfExists(qemuLog(domain));
    }

    @Override
    public Path qemuLog(String domain) {
        return home.resolve(root ? "log/libvirt/qemu" : "cache/libvirt/qemu/log")
                .resolve(domain + ".log");
    }

    @Override
    public synchronized void stop() throws IOException, InterruptedException {
        stopped = true;
        if (!wasStarted()) {
            return;
        }
        Path link = Path.of(Files.readString(wanted));
        boolean ours = isOurs(link);
        Files.delete(wanted);
        Optional<ProcessHandle> daemon = process();
        if (daemon.isPresent()) {
            ProcessHandle keeper = keeper().orElse(daemon.get());
            daemon.get().destroy();
            if (!awaitExit(daemon.get())) {
                daemon.get().destroyForcibly();
            }
            awaitExit(keeper);
        }
        // Guests are left only if the daemon hung, and nothing would ever stop them.
        for (Path status : statusFiles()) {
            guest(status).ifPresent(ProcessHandle::destroyForcibly);
        }
        if (ours) {
            Files.delete(link);
        }
    }

    private boolean awaitExit(ProcessHandle process) throws InterruptedException {
        long deadline = System.nanoTime() + STOP.toNanos();
        while (worksHere(process) && System.nanoTime() - deadline < 0) {
            Thread.sleep(POLL_MILLIS);
        }
        return !worksHere(process);
    }
}
