package dev.drover.agent.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.drover.agent.load.Processes;
import dev.drover.agent.sanlock.DirectDisk;
import dev.drover.agent.sanlock.Disk;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.protocol.api.lockspace.MembershipState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One host's leases with the real fence, on storage that a test can break. */
public final class LeaseHost implements AutoCloseable {
    private static final Path PROGRAM =
            Path.of("target/native/drover-supervise").toAbsolutePath();

    public final List<LockspaceNews> news = new CopyOnWriteArrayList<>();
    public Leases leases;

    /** Is called before each read and write, with the offset of a write or -1. */
    volatile Fault fault = Fault.NONE;

    private final Path directory;
    private final LeaseSettings settings;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private int jobs;

    interface Fault {
        Fault NONE = (area, written) -> {};

        Fault FAILING = (area, written) -> {
            throw new LeaseException(LeaseException.Kind.IO, "The cable is out.");
        };

        void before(LeaseArea area, long written) throws LeaseException, InterruptedException;
    }

    public LeaseHost(Path parent, String name) throws IOException {
        this(parent, name, null);
    }

    LeaseHost(Path parent, String name, Path watchdog) throws IOException {
        directory = parent.resolve(
                name + " leases, in a directory whose name is too long for the address of a Unix socket to hold");
        settings = new LeaseSettings(PROGRAM, watchdog, name);
        open();
    }

    public void open() throws IOException {
        open(false);
    }

    void open(boolean leaving) throws IOException {
        news.clear();
        leases = Leases.open(directory, settings, leaving, news::add, new Sanlock(Faulty::new, new BootTime()));
    }

    public void breakStorage() {
        fault = Fault.FAILING;
    }

    public LeaseHost join(Space space, int hostId) {
        leases.obey(space.join(1, hostId));
        standing(space, MembershipState.JOINED);
        return this;
    }

    public LockspaceNews.Standing standing(Space space, MembershipState state) {
        return standing(space, standing -> standing.state() == state);
    }

    /** Waits until the latest is as wanted. */
    public LockspaceNews.Standing standing(Space space, Predicate<LockspaceNews.Standing> wanted) {
        return until(() -> all(LockspaceNews.Standing.class)
                .filter(standing -> standing.lockspace().equals(space.name()))
                .reduce((earlier, later) -> later)
                .filter(wanted));
    }

    public <T> Stream<T> all(Class<T> kind) {
        return Arrays.stream(news.toArray()).filter(kind::isInstance).map(kind::cast);
    }

    public String whyWaiting(Attempt attempt) {
        return until(() -> all(LockspaceNews.Waiting.class)
                        .filter(waiting -> waiting.attempt().equals(attempt))
                        .findFirst())
                .why();
    }

    Attempt attempt(int job) {
        return new Attempt(Workload.job(Integer.toString(job)), 1, job, job);
    }

    /** For job 1, 2 and so on, under the key of its number. */
    HeldLeases take(LeaseUse... uses) {
        jobs++;
        return leases.take("job-" + jobs, attempt(jobs), List.of(uses), Map.of(), () -> {});
    }

    public HeldLeases hold(LeaseUse... uses) {
        return in(HeldLeases.State.HELD, take(uses));
    }

    static HeldLeases in(HeldLeases.State state, HeldLeases tenure) {
        eventually(() -> tenure.state() == state);
        return tenure;
    }

    /** Starts a process under the fence, which only KILL ends. It leaves the file {@link #termed} on a TERM. */
    Process stubbornHolder(HeldLeases tenure) throws IOException {
        Process process =
                start("sh", "-c", "trap ': > \"$0\"' TERM; echo; while :; do read line; done", termed().toString());
        assertThat(process.getInputStream().read()).isEqualTo('\n');
        assertThat(tenure.guard(holder(process))).isTrue();
        return process;
    }

    Path termed() {
        return directory.resolveSibling(settings.hostName() + ".termed");
    }

    Process start(String... command) throws IOException {
        Process process = new ProcessBuilder(command).start();
        processes.add(process);
        return process;
    }

    static Holder holder(Process process) {
        return Holder.of(List.of(new Processes(Path.of("/proc"))
                .find(process.pid())
                .orElseThrow()
                .id()));
    }

    Optional<ProcessHandle> fence() throws IOException {
        Path file = directory.resolve("fence.pid");
        String pid = Files.exists(file) ? Files.readString(file).strip() : "";
        return pid.isEmpty()
                ? Optional.empty()
                : ProcessHandle.current()
                        .children()
                        .filter(child -> child.pid() == Long.parseLong(pid))
                        .findFirst();
    }

    public static void eventually(Callable<Boolean> condition) {
        until(() -> Optional.of(condition.call()).filter(holds -> holds));
    }

    private static <T> T until(Callable<Optional<T>> look) {
        return await().atMost(Duration.ofSeconds(40))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .until(look, Optional::isPresent)
                .orElseThrow();
    }

    @Override
    public void close() throws IOException {
        fault = Fault.NONE;
        processes.forEach(Process::destroyForcibly);
        leases.close();
        fence().ifPresent(ProcessHandle::destroyForcibly);
    }

    private final class Faulty implements Disk {
        private final LeaseArea area;
        private final Disk disk;

        Faulty(LeaseArea area) {
            this.area = area;
            disk = new DirectDisk(area);
        }

        @Override
        public Shape shape(Duration limit) throws LeaseException, InterruptedException {
            return disk.shape(limit);
        }

        @Override
        public void create(Duration limit) throws LeaseException, InterruptedException {
            disk.create(limit);
        }

        @Override
        public byte[] read(long offset, int sectorBytes, int sectors, int keep, Duration limit)
                throws LeaseException, InterruptedException {
            fault.before(area, -1);
            return disk.read(offset, sectorBytes, sectors, keep, limit);
        }

        @Override
        public void write(long offset, byte[] bytes, Duration limit) throws LeaseException, InterruptedException {
            fault.before(area, offset);
            disk.write(offset, bytes, limit);
        }

        @Override
        public void close() {
            disk.close();
        }
    }
}
