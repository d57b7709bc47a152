package dev.drover.it.sanlock;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.agent.sanlock.DeltaLease;
import dev.drover.agent.sanlock.DirectDisk;
import dev.drover.agent.sanlock.HostPlace;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.PaxosLease;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.agent.sanlock.Time;
import dev.drover.it.rig.SanlockDaemon;
import dev.drover.it.rig.Site;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The agent's lease code and two real sanlock daemons, in the same files. T is 1 s. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SanlockIT {
    private static final OptionalLong ANY = OptionalLong.empty();

    enum Size {
        S512(512, 1, 2000),
        S4096_1M(4096, 1, 250),
        S4096_2M(4096, 2, 500),
        S4096_4M(4096, 4, 1000),
        S4096_8M(4096, 8, 2000);

        final int sectorBytes;
        final int mebibytes;
        final int hosts;

        Size(int sectorBytes, int mebibytes, int hosts) {
            this.sectorBytes = sectorBytes;
            this.mebibytes = mebibytes;
            this.hosts = hosts;
        }

        Geometry geometry() {
            return new Geometry(sectorBytes, (long) mebibytes << 20, hosts);
        }
    }

    /** A file with a lockspace and its lease R. */
    private record Space(String name, Path file, Size size) {
        LeaseArea area() {
            return new LeaseArea(file.toString(), 0);
        }

        LeaseArea leaseArea() {
            return new LeaseArea(file.toString(), size.geometry().areaBytes());
        }

        String lease() {
            return name + ":R:" + leaseArea();
        }

        HostPlace place(int hostId) {
            return new HostPlace(name, area(), hostId, "drover" + hostId, 1, 60);
        }
    }

    private final Sanlock sanlock = new Sanlock();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ScheduledExecutorService renewals = Executors.newScheduledThreadPool(4);
    private final Map<Size, Space> spaces = new ConcurrentHashMap<>();
    private final Map<Size, DeltaLease> members = new ConcurrentHashMap<>();
    private final List<AutoCloseable> toClose = new CopyOnWriteArrayList<>();
    private Site site;
    private SanlockDaemon one;
    private SanlockDaemon two;
    private DeltaLease second;
    private DeltaLease blind;

    /** In every geometry, daemon one is host 1 and Drover is the last host. They take turns to be the one that formats. */
    @BeforeAll
    void joinAll() throws Exception {
        site = new Site();
        one = daemon("one");
        two = daemon("two");
        List<Callable<?>> joins = new ArrayList<>();
        for (Size size : Size.values()) {
            Space space = spaces.size() % 2 == 0
                    ? formattedByDrover(size.name(), site.scratch.resolve(size.name()), size)
                    : formattedBySanlock(size.name(), size);
            spaces.put(size, space);
            joins.add(Executors.callable(() -> one.join(space.name(), 1, space.area())));
            joins.add(() -> members.put(size, join(sanlock, space.place(size.hosts))));
        }
        Space space = spaces.get(Size.S512);
        joins.add(Executors.callable(() -> two.join(space.name(), 2, space.area())));
        joins.add(() -> second = join(sanlock, space.place(3)));
        joins.add(() -> blind = join(
                new Sanlock(
                        area -> area.equals(space.area())
                                ? new BlindDisk(area, () -> blind != null)
                                : new DirectDisk(area),
                        Time.SYSTEM),
                space.place(4)));
        together(joins);
    }

    @AfterAll
    void close() throws Exception {
        renewals.shutdownNow();
        threads.shutdownNow();
        for (AutoCloseable part : toClose) {
            part.close();
        }
        site.close();
    }

    @ParameterizedTest
    @EnumSource(Size.class)
    void formatsAreTheSameToTheByte(Size size) throws Exception {
        String name = "same" + size;
        Space theirs = formattedBySanlock(name, size);
        Space ours = formattedByDrover(name, site.scratch.resolve(name + ".ours"), size);

        assertThat(Files.mismatch(ours.file(), theirs.file())).isEqualTo(-1);
        assertThat(sanlock.inspectLockspace(name, theirs.area()))
                .isEqualTo(new Sanlock.LockspaceInfo(size.geometry(), 1, List.of()));
        assertThat(SanlockDaemon.direct(site, "read_leader", "-r", ours.lease()))
                .contains("read_leader done 0", "max_hosts " + size.hosts);
    }

    @ParameterizedTest
    @EnumSource(Size.class)
    void eachSeesTheOtherLiveAndIsRefusedWhileTheOtherHolds(Size size) throws Exception {
        Space space = spaces.get(size);
        PaxosLease lease = members.get(size).lease("R", space.leaseArea());
        eventually().until(() -> one.stateOf(space.name(), size.hosts), "LIVE"::equals);
        eventually()
                .untilAsserted(() -> assertThat(members.get(size).hosts()).contains(new DiskHost(1, "one", 1, "live")));

        assertThat(one.acquire(space.lease(), false)).isZero();
        assertRefused(lease, false, "held by one (host id 1)");
        assertRefused(lease, true, "held by one (host id 1)");
        assertThat(one.release(space.lease())).isZero();

        lease.acquire(false, OptionalLong.of(lease.status().version()));
        assertThat(one.acquire(space.lease(), false)).isEqualTo(SanlockDaemon.OWNED);
        assertThat(one.acquire(space.lease(), true)).isEqualTo(SanlockDaemon.OWNED);
        lease.release();

        lease.acquire(true, ANY);
        assertThat(one.acquire(space.lease(), false)).isEqualTo(SanlockDaemon.SHARED);
        assertThat(one.acquire(space.lease(), true)).isZero();
        lease.release();
        assertRefused(lease, false, "held shared by one (host id 1)");
        lease.acquire(true, ANY);
        assertThat(one.release(space.lease())).isZero();
        lease.release();

        assertThat(one.acquire(space.lease(), false)).isZero();
        assertThat(one.release(space.lease())).isZero();
    }

    @Test
    void aHostIdThatTheDaemonRenewsIsRefused() {
        assertThatThrownBy(() -> sanlock.join(spaces.get(Size.S512).place(1))).hasMessageContaining("in use by one");
    }

    @Test
    void underMixedContentionNoTwoHoldsOverlap() throws Exception {
        Contention contention = contention("fair", 2, second);

        assertThat(contention.run(Integer.getInteger("drover.grants", 5))).isEmpty();
        assertThat(contention.refusals()).isPositive();
    }

    @Test
    void withoutTheLivenessCheckTheSameTestFindsOverlaps() throws Exception {
        assertThat(contention("blind", 3, blind).run(Integer.MAX_VALUE))
                .anyMatch(overlap -> overlap.contains("sanlock"));
    }

    @Test
    void aBlockDeviceGetsItsOwnSectorSizeAndIsSharedLikeAFile() throws Exception {
        assumeTrue(Site.ROOT && Files.exists(Path.of("/dev/loop-control")), "A loop device needs root.");
        Path image = Files.write(site.scratch.resolve("image"), new byte[16 << 20]);
        String device = site.run(
                        List.of("/usr/sbin/losetup", "-f", "--show", "--sector-size", "4096", image.toString()))
                .ok()
                .strip();
        Space space = new Space("device", Path.of(device), Size.S4096_8M);
        try (SanlockDaemon daemon = daemon("three")) {
            assertThatThrownBy(() -> sanlock.formatLockspace("device", space.area(), 512, null, 1))
                    .hasMessageContaining("sectors of 4096 bytes");
            assertThatThrownBy(() -> sanlock.formatLockspace("device", new LeaseArea(device, 16 << 20), null, null, 1))
                    .hasMessageContaining("the device ends");
            assertThat(sanlock.formatLockspace("device", space.area(), null, null, 1)
                            .geometry())
                    .isEqualTo(space.size().geometry());
            sanlock.formatLease(
                    new LeaseName("device", "R"),
                    space.leaseArea(),
                    space.size().geometry());

            try (DeltaLease member = joinBeside(daemon, space)) {
                member.lease("R", space.leaseArea()).acquire(false, ANY);
                assertThat(daemon.acquire(space.lease(), false)).isEqualTo(SanlockDaemon.OWNED);
                member.leave();
                assertThat(daemon.acquire(space.lease(), false))
                        .as("a leave voids the lease")
                        .isZero();
            }
        } finally {
            site.run(List.of("/usr/sbin/losetup", "-d", device)).ok();
        }
    }

    /** Each waits out 8T + W, so they run side by side. */
    @Test
    @Tag("full")
    void eachTakesOverFromTheOtherAfterACrashAndNoSooner() throws Exception {
        List<Callable<?>> takeovers = new ArrayList<>();
        for (boolean shared : List.of(false, true)) {
            takeovers.add(() -> {
                droverTakesOver(shared);
                return null;
            });
            takeovers.add(() -> {
                sanlockTakesOver(shared);
                return null;
            });
        }
        together(takeovers);
    }

    private void droverTakesOver(boolean shared) throws Exception {
        Space space = formattedBySanlock("victim" + shared, Size.S512);
        SanlockDaemon victim = daemon(space.name() + "d");
        PaxosLease lease = joinBeside(victim, space).lease("R", space.leaseArea());
        assertThat(victim.acquire(space.lease(), shared)).isZero();

        victim.crash();
        eventually()
                .ignoreException(LeaseException.class)
                .until(() -> lease.acquire(false, ANY).version() == 2);

        assertTookAtLeast68Seconds("Drover", space, 1);
    }

    private void sanlockTakesOver(boolean shared) throws Exception {
        Space space = formattedBySanlock("heir" + shared, Size.S512);
        SanlockDaemon heir = daemon(space.name() + "d");
        DeltaLease victim = joinBeside(heir, space);
        victim.lease("R", space.leaseArea()).acquire(shared, ANY);

        victim.close();
        eventually().pollInterval(Duration.ofSeconds(1)).until(() -> heir.acquire(space.lease(), false) == 0);

        assertTookAtLeast68Seconds("sanlock", space, 2);
    }

    private void assertTookAtLeast68Seconds(String heir, Space space, int victim) {
        long seconds = SanlockDaemon.secondsSinceRenewal(site, space.name(), victim, space.area());
        System.out.printf("%s took over %d s after the last renewal%n", heir, seconds);
        assertThat(seconds).isGreaterThanOrEqualTo(68);
    }

    /** Both daemons, and two hosts of Drover's, on a new lease. */
    private Contention contention(String name, int mebibytes, DeltaLease other) throws Exception {
        Space space = spaces.get(Size.S512);
        LeaseArea area = new LeaseArea(space.file().toString(), (long) mebibytes << 20);
        sanlock.formatLease(
                new LeaseName(space.name(), name), area, space.size().geometry());
        String lease = space.name() + ":" + name + ":" + area;
        return new Contention()
                .with("sanlock one", one, lease)
                .with("sanlock two", two, lease)
                .with("Drover one", members.get(Size.S512).lease(name, area))
                .with("Drover two", other.lease(name, area));
    }

    private static void assertRefused(PaxosLease lease, boolean shared, String words) {
        assertThatThrownBy(() -> lease.acquire(shared, ANY))
                .isInstanceOf(LeaseException.class)
                .hasMessageContaining(words);
    }

    private Space formattedBySanlock(String name, Size size) {
        Space space = new Space(name, site.scratch.resolve(name), size);
        SanlockDaemon.format(site, space.file(), name, size.sectorBytes, size.mebibytes, "R");
        return space;
    }

    private Space formattedByDrover(String name, Path file, Size size) throws Exception {
        Space space = new Space(name, file, size);
        sanlock.formatLockspace(
                name, space.area(), size.sectorBytes, size.geometry().areaBytes(), 1);
        sanlock.formatLease(new LeaseName(name, "R"), space.leaseArea(), size.geometry());
        return space;
    }

    private SanlockDaemon daemon(String name) throws IOException {
        SanlockDaemon daemon = new SanlockDaemon(site, name);
        toClose.add(daemon);
        return daemon;
    }

    /** The daemon is host 1, and Drover host 2. */
    private DeltaLease joinBeside(SanlockDaemon daemon, Space space) throws Exception {
        Future<DeltaLease> member = threads.submit(() -> join(sanlock, space.place(2)));
        daemon.join(space.name(), 1, space.area());
        return member.get();
    }

    /** It renews until it is closed. */
    private DeltaLease join(Sanlock through, HostPlace place) throws Exception {
        DeltaLease member = through.join(place);
        toClose.add(member);
        var unused = renewals.scheduleWithFixedDelay(
                () -> {
                    try {
                        member.renew();
                    } catch (LeaseException e) {
                        if (e.kind() == LeaseException.Kind.LOST) {
                            throw new IllegalStateException(e);
                        }
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                    }
                },
                2,
                2,
                TimeUnit.SECONDS);
        return member;
    }

    private void together(List<Callable<?>> tasks) throws Exception {
        for (Future<?> task : tasks.stream().map(threads::submit).toList()) {
            task.get();
        }
    }
}
