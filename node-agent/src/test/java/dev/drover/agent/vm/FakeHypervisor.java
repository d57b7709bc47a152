package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.Models;
import dev.drover.agent.libvirt.MovedXml;
import dev.drover.agent.libvirt.RunningGuest;
import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import dev.drover.agent.migration.TargetDescription;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.URLDecoder;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;

/** A libvirt in memory. Like the real one it outlives each runner, and tells of changes only by hints. */
final class FakeHypervisor implements Hypervisor {
    /** How far a migration has got. From PAUSED on the source's guest stands still, and from WHOLE on the target has all of it. */
    enum Stage {
        COPYING,
        PAUSED,
        WHOLE,
        LEFT
    }

    private static final Pattern ID = Pattern.compile("^drover-\\w+-");

    /** Each of these names VMs by id. */
    final Map<String, State> domains = new ConcurrentHashMap<>();

    final Map<String, String> xml = new ConcurrentHashMap<>();
    final Map<String, String> refusals = new ConcurrentHashMap<>();
    final Set<String> hungStarts = ConcurrentHashMap.newKeySet();
    final List<String> starts = new CopyOnWriteArrayList<>();
    final List<String> presses = new CopyOnWriteArrayList<>();
    final AtomicInteger failedCalls = new AtomicInteger();

    final Set<String> snapshots = ConcurrentHashMap.newKeySet();

    /** Whose guests have run here, by a boot or by a resume. */
    final Set<String> ran = ConcurrentHashMap.newKeySet();

    /** A migration stops at this stage until its tunnel is cut, or the stage is changed. */
    volatile Stage holdAt;

    volatile Stage reached;
    volatile FakeHypervisor peer;
    volatile boolean refusesLeanStart;
    volatile boolean hidesProcesses;
    final Map<String, Process> qemus = new ConcurrentHashMap<>();
    volatile boolean migratedUnsafely;
    volatile int pressesToPowerOff = Integer.MAX_VALUE;
    volatile boolean reachable = true;
    volatile boolean shutDown;

    private final Map<String, String> names = new ConcurrentHashMap<>();
    private volatile Listener listener;
    private final Path socket;
    private final ServerSocketChannel endpoint;

    FakeHypervisor(Path socket) throws IOException {
        this.socket = socket;
        endpoint = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
    }

    void exit() throws IOException {
        qemus.values().forEach(Process::destroyForcibly);
        endpoint.close();
    }

    void becomes(String id, State state) {
        if (state == State.RUNNING) {
            ran.add(id);
        }
        domains.put(id, state);
        hint(id);
    }

    void hint(String id) {
        listener.changed(names.get(id));
    }

    void reconnect() {
        reachable = true;
        listener.connected();
    }

    private String id(String domain) {
        String id = ID.matcher(domain).replaceFirst("");
        names.put(id, domain);
        return id;
    }

    private void answer() throws IOException {
        if (!reachable) {
            failedCalls.incrementAndGet();
            throw new IOException("libvirt did not answer");
        }
    }

    @Override
    public void listen(Listener listener) {
        this.listener = listener;
    }

    @Override
    public String daemon() {
        return "qemu:///system";
    }

    @Override
    public String whyUnusable() {
        return null;
    }

    @Override
    public boolean isSilent() {
        return !reachable;
    }

    @Override
    public State state(String domain) throws IOException {
        answer();
        return domains.getOrDefault(id(domain), State.MISSING);
    }

    @Override
    public void start(String domain, String description, boolean paused) throws IOException, InterruptedException {
        answer();
        String id = id(domain);
        xml.put(id, description);
        domains.put(id, State.STARTING);
        starts.add(id);
        if (refusals.containsKey(id)) {
            domains.put(id, State.OFF);
            throw new IOException(refusals.get(id));
        }
        if (hungStarts.contains(id)) {
            new CountDownLatch(1).await();
        }
        becomes(id, paused ? State.PAUSED : State.RUNNING);
    }

    /** A real process stands for the QEMU, from when it is first asked for. */
    @Override
    public List<ProcessStat.Id> processes(String domain) {
        if (hidesProcesses) {
            return List.of();
        }
        Process qemu = qemus.computeIfAbsent(id(domain), id -> {
            try {
                return new ProcessBuilder("sleep", "120").start();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return new Processes(Path.of("/proc"))
                .find(qemu.pid()).map(ProcessStat::id).stream().toList();
    }

    @Override
    public void define(String domain, String description) throws IOException {
        answer();
        xml.put(id(domain), description);
        domains.putIfAbsent(id(domain), State.OFF);
    }

    @Override
    public Optional<String> objection(String description) {
        return Optional.of("no such capability").filter(words -> refusesLeanStart && description.contains("qemu:del"));
    }

    @Override
    public Models models(boolean kvm) {
        return new Models(
                new TreeMap<>(Map.of("pc", "pc-i440fx-7.2", "q35", "pc-q35-7.2")),
                new TreeSet<>(Set.of("Nehalem")),
                null,
                true);
    }

    @Override
    public RunningGuest guest(String domain) throws IOException {
        throw new IOException("only real guests have devices");
    }

    @Override
    public void takeSnapshot(String domain, String name, boolean withVolumes) throws IOException {
        answer();
        snapshots.add(name);
    }

    @Override
    public void deleteSnapshot(String domain, String name) throws IOException {
        answer();
        snapshots.remove(name);
    }

    @Override
    public Endpoint endpoint() {
        return new Endpoint(socket, false);
    }

    /** The worst that libvirt does: when cut off, it leaves a whole copy at the target, and its own guest standing still. */
    @Override
    public void migrate(String domain, String uri, TargetDescription target, boolean unsafe, List<String> disks)
            throws IOException, InterruptedException {
        String id = id(domain);
        migratedUnsafely = unsafe;
        Path near = Path.of(URLDecoder.decode(uri.substring(uri.indexOf('=') + 1), UTF_8));
        boolean whole = false;
        try (SocketChannel tunnel = SocketChannel.open(UnixDomainSocketAddress.of(near));
                SocketChannel far = peer.endpoint.accept()) {
            tunnel.configureBlocking(false);
            peer.xml.put(id, MovedXml.of(xml.get(id), target.xml()));
            peer.becomes(id, State.HALTED);
            pass(Stage.COPYING, tunnel);
            becomes(id, State.HALTED);
            pass(Stage.PAUSED, tunnel);
            whole = true;
            peer.becomes(id, State.PAUSED);
            pass(Stage.WHOLE, tunnel);
            becomes(id, State.MIGRATED);
            pass(Stage.LEFT, tunnel);
        } finally {
            if (!whole) {
                peer.domains.replace(id, State.HALTED, State.OFF);
            }
        }
    }

    private void pass(Stage stage, SocketChannel tunnel) throws IOException, InterruptedException {
        reached = stage;
        while (holdAt == stage) {
            answer();
            peer.answer();
            if (tunnel.read(ByteBuffer.allocate(1)) < 0) {
                throw new IOException("the tunnel was cut");
            }
            Thread.sleep(2);
        }
    }

    @Override
    public void pressPowerButton(String domain) {
        presses.add(id(domain));
        if (domains.get(id(domain)) != State.PAUSED
                && Collections.frequency(presses, id(domain)) >= pressesToPowerOff) {
            becomes(id(domain), State.POWERED_OFF);
        }
    }

    @Override
    public void setPaused(String domain, boolean paused) {
        if (reachable && domains.getOrDefault(id(domain), State.MISSING).isAlive()) {
            becomes(id(domain), paused ? State.PAUSED : State.RUNNING);
        }
    }

    @Override
    public void remove(String domain) throws IOException {
        answer();
        domains.remove(id(domain));
        Optional.ofNullable(qemus.remove(id(domain))).ifPresent(Process::destroyForcibly);
    }

    @Override
    public void shutDown() {
        shutDown = true;
    }

    @Override
    public void close() {}
}
