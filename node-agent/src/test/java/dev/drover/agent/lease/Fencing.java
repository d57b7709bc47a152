package dev.drover.agent.lease;

import static dev.drover.agent.lease.LeaseHost.eventually;
import static dev.drover.agent.lease.LeaseHost.in;
import static dev.drover.protocol.api.lockspace.MembershipState.FAILED;
import static dev.drover.protocol.api.lockspace.MembershipState.JOINED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.lease.HeldLeases.State;
import dev.drover.agent.load.ProcessStat;
import dev.drover.protocol.agent.LockspaceNews.Scan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of holders when storage, the agent or the fence fails. */
abstract class Fencing {
    @TempDir
    Path dir;

    private Space space;
    private LeaseHost host;

    @BeforeEach
    void open() throws Exception {
        space = Space.format(dir, "ls");
        host = new LeaseHost(dir, "alpha");
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    @Test
    void storageThatFailsEndsTheHoldersAndOnlyThenIsRejoined() throws Exception {
        Space sound = Space.format(dir, "sound");
        host.leases.obey(sound.join(1, 1));
        HeldLeases tenure = host.join(space, 1).hold(space.exclusive("a"));
        Process holder = host.stubbornHolder(tenure);
        HeldLeases bystander = host.hold(sound.exclusive("a"));
        CountDownLatch healed = new CountDownLatch(1);
        host.fault = (area, written) -> {
            if (area.equals(space.area())) {
                healed.await();
            }
        };

        assertThat(host.standing(space, FAILED).reason()).contains("was not renewed for 8 s");
        assertThat(host.all(Scan.class))
                .anyMatch(scan ->
                        scan.lockspace().equals("ls") && scan.ioMillis() > 2000 && scan.renewalAgeMillis() > 4000);
        eventually(() -> Files.exists(host.termed()));
        assertThat(holder.isAlive()).as("during its grace").isTrue();
        assertThat(tenure.state()).isEqualTo(State.LOST);
        assertThat(tenure.guard(LeaseHost.holder(holder))).isFalse();
        healed.countDown();

        assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
        assertThat(holder.isAlive()).isFalse();
        assertThat(bystander.state()).isEqualTo(State.HELD);
    }

    @Test
    void aSlotThatIsTakenKillsTheHoldersWithNoGrace() throws Exception {
        HeldLeases tenure = host.join(space, 1).hold(space.exclusive("a"));
        Process holder = host.stubbornHolder(tenure);
        try (LeaseHost twin = new LeaseHost(Files.createDirectory(dir.resolve("twin")), "alpha")) {
            twin.leases.obey(space.join(1, 1));

            assertThat(holder.waitFor(30, TimeUnit.SECONDS)).isTrue();
            assertThat(host.termed()).doesNotExist();
            assertThat(in(State.LOST, tenure).trouble()).contains("no longer has host id 1");
        }
    }

    @Test
    void withNoAgentTheFenceEndsTheHoldersAndThenItself() throws Exception {
        Process holder = host.stubbornHolder(host.join(space, 1).hold(space.exclusive("a")));
        ProcessHandle fence = host.fence().orElseThrow();
        long before = BootTime.millis();

        host.leases.close();

        assertThat(holder.waitFor(30, TimeUnit.SECONDS)).isTrue();
        assertThat(BootTime.millis() - before).as("8T and the grace").isGreaterThan(14_000);
        assertThat(host.termed()).exists();
        eventually(() -> !fence.isAlive());
        host.open();
        assertThat(host.leases.inherit("job-1", () -> {}).orElseThrow().state()).isEqualTo(State.LOST);
        assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
    }

    @Test
    void aFenceThatIsKilledOrFrozenIsReplacedAndKnowsTheHolders() throws Exception {
        HeldLeases tenure = host.join(space, 1).hold(space.exclusive("a"));
        Process holder = host.stubbornHolder(tenure);
        for (String signal : List.of("KILL", "STOP")) {
            ProcessHandle fence = host.fence().orElseThrow();
            host.start("sh", "-c", "kill -" + signal + " " + fence.pid());
            eventually(() -> host.fence().filter(next -> !next.equals(fence)).isPresent());
            assertThat(tenure.guard(LeaseHost.holder(holder))).isTrue();
        }

        host.leases.close();

        eventually(() -> Files.exists(host.termed()));
    }

    @Test
    void withBothGoneTheNextAgentKillsTheHoldersBeforeItRejoins() throws Exception {
        Process holder = host.stubbornHolder(host.join(space, 1).hold(space.exclusive("a")));
        host.leases.close();
        ProcessHandle fence = host.fence().orElseThrow();
        fence.destroyForcibly();
        eventually(() -> !fence.isAlive());

        host.open();

        assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
        assertThat(holder.isAlive()).isFalse();
    }

    @Test
    void aProcessThatOnlyHasAHoldersPidIsSpared() throws Exception {
        HeldLeases tenure = host.join(space, 1).hold(space.exclusive("a"));
        Process innocent = host.start("sleep", "100");
        assertThat(tenure.guard(Holder.of(List.of(new ProcessStat.Id(innocent.pid(), 1)))))
                .isTrue();

        eventually(tenure::release);

        assertThat(innocent.waitFor(200, TimeUnit.MILLISECONDS)).isFalse();
    }

    @Test
    void theWatchdogIsFedThroughAFencingThatWorksAndThenDisarmed() throws Exception {
        try (StandInWatchdog watchdog = new StandInWatchdog(dir);
                LeaseHost guarded = new LeaseHost(dir, "beta", watchdog.path)) {
            Process holder = guarded.stubbornHolder(guarded.join(space, 2).hold(space.exclusive("a")));
            assertThat(guarded.standing(space, JOINED).watchdog()).isTrue();
            eventually(watchdog::isArmed);

            guarded.breakStorage();

            assertThat(guarded.standing(space, FAILED).reason()).contains("The cable is out.");
            eventually(() -> !watchdog.isArmed());
            assertThat(holder.waitFor()).isEqualTo(137);
            assertThat(watchdog.hasFired()).isFalse();
        }
    }

    @Test
    void theWatchdogResetsInTimeIfAHolderWillNotDie() throws Exception {
        try (StandInWatchdog watchdog = new StandInWatchdog(dir);
                LeaseHost guarded = new LeaseHost(dir, "beta", watchdog.path)) {
            // It reads as a cgroup with one process that no signal reaches: Linux has no pid so high.
            Path cgroup = Files.createDirectory(dir.resolve("cgroup"));
            Files.writeString(cgroup.resolve("cgroup.procs"), "99999999\n");
            assertThat(guarded.join(space, 2)
                            .hold(space.exclusive("a"))
                            .guard(new Holder(List.of("cgroup2=" + cgroup))))
                    .isTrue();
            guarded.leases.close();
            long renewedBy = BootTime.millis();

            try {
                eventually(watchdog::hasFired);
                assertThat(watchdog.resetAt() - renewedBy)
                        .as("after the KILL, and by 8T + W")
                        .isBetween(14_667L, 18_000L);
            } finally {
                Files.delete(cgroup.resolve("cgroup.procs"));
            }
        }
    }

    @Test
    void theWatchdogResetsIfTheFenceDiesWithNoAgent() throws Exception {
        try (StandInWatchdog watchdog = new StandInWatchdog(dir);
                LeaseHost guarded = new LeaseHost(dir, "beta", watchdog.path)) {
            guarded.stubbornHolder(guarded.join(space, 2).hold(space.exclusive("a")));
            guarded.leases.close();

            guarded.fence().orElseThrow().destroyForcibly();

            eventually(watchdog::hasFired);
        }
    }

    @Test
    void aWatchdogThatIsNoneFailsTheJoinAndIsNotWritten() throws Exception {
        Path file = Files.writeString(dir.resolve("precious"), "text");
        try (LeaseHost guarded = new LeaseHost(dir, "beta", file)) {
            guarded.leases.obey(space.join(1, 2));

            assertThat(guarded.standing(space, FAILED).reason())
                    .contains(file + " cannot be used, as it is not a watchdog");
            assertThat(file).hasContent("text");
        }
    }
}
