package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Machines on one switch, each a network namespace whose uplink is a port of its bridge {@code br0}. Nothing is added to
 * the real machine's network, and no namespace has a name: each ends, with every process in it, when this is closed or the
 * test's JVM dies. Without root they lie in a user namespace.
 */
public final class Lan implements AutoCloseable {
    private static final String SUBNET = "192.168.77.";
    private static final String NOBODYS_MAC = "02:00:00:00:00:00";

    /** Holds a namespace until its input closes, and then kills all else in it. */
    private static final String HOLD = """
            echo ready; read -r _
            for pass in 1 2 3; do
              for p in /proc/[0-9]*; do [[ $p != /proc/$$ && $p/ns/net -ef /proc/$$/ns/net ]] && kill -KILL "${p#/proc/}"; done
            done 2>/dev/null""";

    /** Runs a command until its input closes. */
    private static final String TETHER = "\"$@\" &>/dev/null & read -r _; kill -KILL 0";

    /** The switch itself, where users sit: no fault but {@link Machine#unplug} parts it from a machine. */
    public final Machine desk;

    private final List<Process> held = new ArrayList<>();
    private final Path sockets = Files.createTempDirectory("drover-lan-");
    private int machines;

    /** A fault that lasts until it is closed. */
    public interface Outage extends AutoCloseable {
        @Override
        void close();
    }

    public final class Machine {
        public final String address;

        private final int number;
        final long holder;

        private Machine(int number, List<String> unshare) throws IOException {
            this.number = number;
            address = SUBNET + number;
            Process process = start(join(unshare, List.of("bash", "-c", HOLD)));
            String answer = process.inputReader(UTF_8).readLine();
            if (!"ready".equals(answer)) {
                throw new IOException("This test needs a network namespace, and cannot make one (" + answer
                        + "). Run it as root, or allow unprivileged user namespaces.");
            }
            holder = process.pid();
            // A bridge with no address of its own would change it as guests' ports come and go.
            configure(
                    "ip link set lo up; ip link add br0 address 02:00:00:00:77:%02x type bridge; ip addr add %s/24 dev br0; ip link set br0 up"
                            .formatted(number, address));
        }

        /** What to put before a command so that it runs here, as the user who runs the tests. */
        public List<String> enter() {
            UnixSystem user = new UnixSystem();
            return Site.ROOT
                    ? enterAsRoot()
                    : join(
                            enterAsRoot(),
                            List.of("unshare", "--map-user=" + user.getUid(), "--map-group=" + user.getGid()));
        }

        private List<String> enterAsRoot() {
            return join(
                    List.of("nsenter", "--target", Long.toString(holder), "--net"),
                    Site.ROOT ? List.of() : List.of("--user", "--preserve-credentials"));
        }

        /** Runs a short command here, such as ping. Its two streams come as one. */
        public Result run(String... command) {
            try {
                Process process = new ProcessBuilder(join(enterAsRoot(), List.of("timeout", "120"), List.of(command)))
                        .redirectErrorStream(true)
                        .start();
                process.getOutputStream().close();
                String said = new String(process.getInputStream().readAllBytes(), UTF_8);
                return new Result(process.onExit().join().exitValue(), said, said);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void configure(String script) {
            run("sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script).ok();
        }

        /** Its network namespace, as a process there reads it from {@code /proc/self/ns/net}. */
        public String namespace() {
            return namespaceOf(holder);
        }

        /** What runs here, parents before their children. */
        public List<ProcessHandle> processes() {
            String here = namespace();
            return ProcessHandle.allProcesses()
                    .filter(process ->
                            process.pid() != holder && !here.isEmpty() && here.equals(namespaceOf(process.pid())))
                    .map(process -> Map.entry(process, depth(process)))
                    .sorted(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .toList();
        }

        /** The switch drops all its packets, and its link stays up. */
        public Outage unplug() {
            desk.configure("ip link set port" + number + " nomaster");
            return () -> desk.configure("ip link set port" + number + " master br0");
        }

        /** Packets between it and these go to a hardware address that nobody has, so no error ever comes back. */
        public Outage cutFrom(List<Machine> others) {
            betweenThisAnd(others, "ip neigh replace %s dev br0 nud permanent lladdr " + NOBODYS_MAC);
            return () -> betweenThisAnd(others, "ip neigh flush to %s dev br0 nud all");
        }

        private void betweenThisAnd(List<Machine> others, String script) {
            for (Machine other : others) {
                configure(script.formatted(other.address));
                other.configure(script.formatted(address));
            }
        }

        /** Serves at this machine's port what listens at a loopback port of the real machine. */
        public void serve(int port, int loopbackPort) throws IOException {
            relay(enter(), address, port, List.of(), "TCP:127.0.0.1:" + loopbackPort + ",nodelay");
        }

        /** Lets the test call this machine's TLS port from the desk, by speaking in the clear to a loopback port. */
        public void expose(int port, Path authority, int loopbackPort) throws IOException {
            // Or the relay would pass for one of the processes of the site that has the file.
            Path link = Files.createSymbolicLink(sockets.resolve("ca" + held.size()), authority);
            relay(
                    List.of(),
                    "127.0.0.1",
                    loopbackPort,
                    desk.enter(),
                    "OPENSSL:%s:%d,nodelay,connect-timeout=5,cafile='%s'".formatted(address, port, link));
        }
    }

    public Lan() throws IOException {
        try {
            desk = new Machine(
                    254, Site.ROOT ? List.of("unshare", "--net") : List.of("unshare", "--map-root-user", "--net"));
            desk.run("socat", "-V").ok();
        } catch (IOException | AssertionError e) {
            close();
            throw e;
        }
    }

    public Machine add() throws IOException {
        Machine machine = new Machine(++machines, join(desk.enterAsRoot(), List.of("unshare", "--net")));
        desk.configure("ip link add port%1$d type veth peer name up0 netns %2$d; ip link set port%1$d master br0 up"
                .formatted(machine.number, machine.holder));
        machine.configure("ip link set up0 master br0 up");
        return machine;
    }

    /** Empty for a process that is gone, or is a zombie. */
    public static String namespaceOf(long pid) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + pid + "/ns/net")).toString();
        } catch (IOException gone) {
            return "";
        }
    }

    private static int depth(ProcessHandle process) {
        return process.parent().map(parent -> depth(parent) + 1).orElse(0);
    }

    /** A Unix socket belongs to no network namespace, so it joins any two. */
    private void relay(List<String> near, String address, int port, List<String> far, String target)
            throws IOException {
        Path socket = sockets.resolve(Integer.toString(held.size()));
        List<String> tether = List.of("bash", "-c", TETHER, "relay");
        start(join(tether, far, List.of("socat", "UNIX-LISTEN:" + socket + ",fork,backlog=256", target)));
        start(join(
                tether,
                near,
                List.of(
                        "socat",
                        "TCP-LISTEN:%d,bind=%s,fork,reuseaddr,nodelay,backlog=256".formatted(port, address),
                        "UNIX-CONNECT:" + socket)));
        Site.eventually().until(() -> Files.exists(socket));
    }

    /** In a session of its own, so that a signal to the test's process group leaves it to clear up. */
    private Process start(List<String> command) throws IOException {
        Process process = new ProcessBuilder(join(List.of("setsid"), command))
                .redirectErrorStream(true)
                .start();
        held.add(process);
        return process;
    }

    @SafeVarargs
    private static List<String> join(List<String>... parts) {
        List<String> all = new ArrayList<>();
        for (List<String> part : parts) {
            all.addAll(part);
        }
        return all;
    }

    @Override
    public void close() throws IOException {
        for (Process process : held) {
            process.getOutputStream().close();
        }
        Site.eventually().until(() -> held.stream().noneMatch(Process::isAlive));
        try (Stream<Path> files = Files.list(sockets)) {
            files.forEach(file -> file.toFile().delete());
        }
        Files.delete(sockets);
    }
}
