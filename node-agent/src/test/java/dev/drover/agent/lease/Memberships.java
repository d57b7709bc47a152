package dev.drover.agent.lease;

import static dev.drover.agent.lease.LeaseHost.eventually;
import static dev.drover.agent.lease.LeaseHost.in;
import static dev.drover.protocol.api.lockspace.MembershipState.FAILED;
import static dev.drover.protocol.api.lockspace.MembershipState.JOINED;
import static dev.drover.protocol.api.lockspace.MembershipState.LEFT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.lease.HeldLeases.State;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.LockspaceNews.Prepared;
import dev.drover.protocol.agent.LockspaceNews.Scan;
import dev.drover.protocol.agent.LockspaceNews.Standing;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.LockspaceOrder.Leave;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.Holding;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LockspaceSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Joining, leaving and formatting. */
abstract class Memberships {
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
    void aLeaveFreesTheSlotAndTheFenceExits() throws Exception {
        host.join(space, 3);
        assertThat(space.takenHostIds()).containsExactly(3);
        eventually(() -> host.all(Scan.class)
                .anyMatch(scan -> scan.hosts().equals(List.of(new DiskHost(3, "alpha", 1, "live")))));
        ProcessHandle fence = host.fence().orElseThrow();

        host.leases.obey(new Leave("ls", 2, false));

        assertThat(host.standing(space, LEFT)).isEqualTo(new Standing("ls", 2, LEFT, 1, null, false, List.of()));
        assertThat(space.takenHostIds()).isEmpty();
        eventually(() -> !fence.isAlive());
        host.leases.obey(space.join(1, 3));
        assertThat(host.standing(space, any -> true).state())
                .as("after a join that was overtaken")
                .isEqualTo(LEFT);
    }

    @Test
    void aJoinWaitsBehindALeaveAndALeaveCallsOffAJoin() throws Exception {
        host.join(space, 1);
        host.leases.obey(new Leave("ls", 2, false));
        host.leases.obey(space.join(3, 1));
        assertThat(host.standing(space, JOINED))
                .extracting(Standing::serial, Standing::generation)
                .containsExactly(3L, 2L);

        host.leases.obey(new Leave("ls", 4, false));
        host.standing(space, LEFT);
        host.leases.obey(space.join(5, 1));
        eventually(() -> !space.takenHostIds().isEmpty());
        host.leases.obey(new Leave("ls", 6, false));

        host.standing(space, LEFT);
        assertThat(space.takenHostIds()).isEmpty();
        assertThat(host.all(Standing.class).filter(standing -> standing.serial() % 2 == 0))
                .noneMatch(standing -> standing.state() == JOINED);
    }

    @Test
    void aLeaveOfAnUnknownLockspaceIsAnswered() {
        host.leases.obey(new Leave("ls", 7, false));

        assertThat(host.standing(space, LEFT).serial()).isEqualTo(7);
    }

    @Test
    void aLeaveIsRefusedWhileALeaseIsHeldUnlessItIsForced() throws Exception {
        HeldLeases tenure = host.join(space, 1).hold(space.exclusive("a"));
        Process holder = host.stubbornHolder(tenure);

        host.leases.obey(new Leave("ls", 2, false));
        assertThat(host.standing(space, standing -> standing.serial() == 2))
                .isEqualTo(new Standing(
                        "ls", 2, JOINED, 1, null, false, List.of(new Holding("ls/a", false, Workload.job("1"), 1))));

        AtomicBoolean freedUnderHolder = new AtomicBoolean();
        Processes all = new Processes(Path.of("/proc"));
        host.leases.obey(new Leave("ls", 3, true));
        host.fault = (area, written) -> freedUnderHolder.compareAndSet(
                false,
                written == 0
                        && all.find(holder.pid())
                                .filter(found -> !found.state().equals("Z"))
                                .isPresent());
        host.standing(space, LEFT);
        assertThat(holder.waitFor()).isEqualTo(137);
        assertThat(freedUnderHolder).isFalse();
        assertThat(space.takenHostIds()).isEmpty();
        assertThat(tenure.state()).isEqualTo(State.LOST);
        assertThat(tenure.trouble()).isEqualTo("its host was made to leave lockspace ls");
    }

    @Test
    void anExitFreesWhatIsUnusedAndTheNextAgentRejoinsUnasked() throws Exception {
        Space used = Space.format(dir, "used");
        Space left = Space.format(dir, "left");
        Stream.of(space, used, left).forEach(each -> host.leases.obey(each.join(1, 1)));
        Stream.of(space, used, left).forEach(each -> host.standing(each, JOINED));
        Process holder = host.stubbornHolder(host.hold(used.exclusive("a")));
        host.leases.obey(new Leave("left", 2, false));
        host.standing(left, LEFT);

        host.leases.close();
        assertThat(space.takenHostIds()).isEmpty();
        assertThat(used.takenHostIds()).containsExactly(1);
        host.open();

        HeldLeases tenure = host.leases.inherit("job-1", () -> {}).orElseThrow();
        assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
        eventually(() -> host.all(Scan.class)
                        .filter(scan -> scan.lockspace().equals("used"))
                        .count()
                > 5);
        assertThat(host.standing(used, JOINED))
                .isEqualTo(new Standing(
                        "used",
                        1,
                        JOINED,
                        1,
                        null,
                        false,
                        List.of(new Holding("used/a", false, Workload.job("1"), 1))));
        assertThat(host.termed()).doesNotExist();
        assertThat(left.takenHostIds()).isEmpty();
        eventually(tenure::release);
        assertThat(holder.waitFor()).as("what was left under the fence").isEqualTo(137);
        assertThat(used.onDisk("a").free()).isTrue();
    }

    @Test
    void anAgentThatShutsDownJoinsNothingAndFreesAll() throws Exception {
        Space unused = Space.format(dir, "unused");
        host.leases.obey(unused.join(1, 1));
        host.join(space, 1).hold(space.exclusive("a"));
        host.leases.close();

        host.open(true);
        eventually(host.leases.inherit("job-1", () -> {}).orElseThrow()::release);
        assertThat(unused.takenHostIds()).isEmpty();
        host.leases.close();

        assertThat(space.takenHostIds()).isEmpty();
    }

    @Test
    void aLeaveFreesASlotThatWasInheritedAndNeverRenewed() throws Exception {
        host.join(space, 1).hold(space.exclusive("a"));
        host.leases.close();
        host.fault = (area, written) -> {
            if (Stream.of(new Throwable().getStackTrace())
                    .anyMatch(frame -> frame.getMethodName().equals("resume"))) {
                LeaseHost.Fault.FAILING.before(area, written);
            }
        };
        host.open();

        host.leases.obey(new Leave("ls", 2, true));

        host.standing(space, LEFT);
        assertThat(space.takenHostIds()).isEmpty();
    }

    @Test
    void aJoinThatFailsSaysWhyAndIsTriedAgain() throws Exception {
        Path away = Files.move(space.file(), dir.resolve("away"));
        host.leases.obey(space.join(1, 1));
        assertThat(host.standing(space, FAILED).reason()).contains(space.file().toString());
        assertThat(space.file()).doesNotExist();
        HeldLeases tenure = in(State.REFUSED, host.take(space.exclusive("a")));
        assertThat(tenure.hostFault()).isNotNull();

        Files.move(away, space.file());

        assertThat(host.standing(space, JOINED).reason()).isNull();
    }

    @Test
    void areasAreFormattedAndAdopted() {
        String path = dir.resolve("new").toString();
        Geometry geometry = new Geometry(512, 1 << 20, 2000);
        assertThat(prepare(new LockspaceOrder.Prepare(
                        "new", 1, new LockspaceSpec("new", path, null, null, false, 3, null, 512, null, false))))
                .isEqualTo(new Prepared("new", 1, null, geometry, 3, List.of()));
        assertThat(prepare(new LockspaceOrder.PrepareLease(
                                "new", 2, "x", new LeaseArea(path, 1 << 20), geometry, false))
                        .failure())
                .isNull();
        assertThat(prepare(new LockspaceOrder.PrepareLease("new", 3, "x", new LeaseArea(path, 1 << 20), geometry, true))
                        .failure())
                .isNull();
        assertThat(prepare(new LockspaceOrder.PrepareLease(
                                "new", 4, "y", new LeaseArea(path, 1 << 20), geometry, false))
                        .failure())
                .contains(path);
        assertThat(prepare(new LockspaceOrder.Prepare(
                                "new",
                                5,
                                new LockspaceSpec("new", path, null, null, true, null, null, null, null, false)))
                        .ioTimeoutSeconds())
                .isEqualTo(3);
    }

    private Prepared prepare(LockspaceOrder order) {
        host.news.clear();
        host.leases.obey(order);
        eventually(() -> !host.news.isEmpty());
        return (Prepared) host.news.get(0);
    }
}
