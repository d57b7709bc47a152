package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.lease.Space;
import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.agent.vm.FakeHypervisor.Stage;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.protocol.api.vm.DiskSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real leases and a real fence, around a fake libvirt whose QEMUs are real processes. LeasesTest runs these. */
public abstract class LeasedVms {
    private static final Attempt FIRST = attempt(1, 1);
    private static final Attempt SECOND = attempt(1, 2);

    private Space space;
    private Blueprint vm;
    private TestHost host;
    private TestHost other;

    @BeforeEach
    void open(@TempDir Path dir) throws Exception {
        space = Space.format(dir, "ls");
        Blueprint plain = TestHost.blueprint("nfs", List.of());
        vm = new Blueprint(plain.spec().holding(List.of(space.exclusive("a"))), plain.images(), plain.nics());
        host = new TestHost(dir.resolve("alpha"), dir.resolve("shared"));
        other = new TestHost(dir.resolve("beta"), dir.resolve("shared"));
        host.libvirt.peer = other.libvirt;
        other.leasing.leases.obey(space.join(1, 2));
        host.leasing.join(space, 1);
        other.leasing.standing(space, MembershipState.JOINED);
    }

    @AfterEach
    void close() throws IOException {
        other.runner.close();
        host.close();
        other.close();
    }

    private static void restart(TestHost which) throws IOException {
        which.leasing.leases.close();
        which.kill();
        which.leasing.open();
        which.restart();
    }

    private void assertHeld(int hostId, long version) throws Exception {
        assertThat(space.onDisk("a"))
                .extracting(Sanlock.LeaseInfo::free, Sanlock.LeaseInfo::ownerId, Sanlock.LeaseInfo::version)
                .containsExactly(false, hostId, version);
    }

    @Test
    void itWaitsUnstartedForTheLeaseAndAStopEndsTheWait() throws Exception {
        HeldLeases theirs = other.leasing.hold(space.exclusive("a"));
        host.runner.obey(TestHost.start(FIRST, vm));
        assertThat(host.leasing.whyWaiting(FIRST)).contains("ls/a", "beta");
        host.stopAndForget(FIRST);
        host.runner.obey(new Order.StartVm(SECOND, vm, false));
        host.leasing.whyWaiting(SECOND);
        assertThat(host.libvirt.starts).isEmpty();

        until(theirs::release);

        host.started(SECOND);
        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
        host.stopAndForget(SECOND);
        assertThat(space.onDisk("a").free()).isTrue();
    }

    @Test
    void noGuestRunsUntilTheFenceKnowsItsQemuEvenAcrossARestart() throws Exception {
        host.libvirt.hidesProcesses = true;
        host.runner.obey(TestHost.start(FIRST, vm));
        until(() -> host.libvirt.domains.get("1") == State.PAUSED);
        restart(host);
        assertThat(host.answer(TestHost.start(FIRST, vm)).startedAt()).isNull();
        assertThat(host.libvirt.ran).isEmpty();

        host.libvirt.hidesProcesses = false;

        host.started(FIRST);
        assertThat(host.libvirt.starts).hasSize(1);
        assertHeld(1, 1);
    }

    @Test
    void aRestartARebootAndARevertKeepTheLeaseAndTheNewQemuIsFenced() throws Exception {
        host.boot(FIRST, vm);
        host.stopAndForget(FIRST);
        assertThat(host.operate(FIRST, 1, new VmOperation.TakeSnapshot(1), vm)).isNull();
        host.boot(SECOND, vm);
        restart(host);
        assertThat(host.operate(SECOND, 2, new VmOperation.Reboot(0), vm)).isNull();
        assertThat(host.operate(SECOND, 3, new VmOperation.Revert(1), vm)).isNull();
        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
        assertHeld(1, 3);
        Process qemu = host.libvirt.qemus.get("1");

        host.leasing.leases.close();
        host.kill();

        assertThat(qemu.waitFor(30, TimeUnit.SECONDS)).isTrue();
        host.libvirt.domains.put("1", State.POWERED_OFF);
        restart(host);
        assertThat(host.ended(SECOND).failed()).isTrue();
        assertThat(host.ended(SECOND).reason()).startsWith("lost: fenced");
    }

    @Test
    void aForcedLeaveEndsItAsFenced() {
        host.boot(FIRST, vm);

        host.leasing.leases.obey(new LockspaceOrder.Leave("ls", 2, true));

        assertThat(host.ended(FIRST))
                .returns(true, VmEnd::failed)
                .returns("lost: fenced: its host was made to leave lockspace ls", VmEnd::reason);
        assertThat(host.libvirt.domains).isEmpty();
    }

    @Test
    void oneOutsideItsLockspaceIsGivenBack() {
        host.leasing.leases.obey(new LockspaceOrder.Leave("ls", 2, false));

        host.runner.obey(TestHost.start(FIRST, vm));

        assertThat(host.ended(FIRST).hostFault()).isNotNull();
        assertThat(host.libvirt.starts).isEmpty();
    }

    @Test
    void workOnAStoppedVmTakesTheLeaseUnderTheFenceOrNamesItsHolder() throws Exception {
        host.boot(FIRST, vm);
        host.stopAndForget(FIRST);
        HeldLeases theirs = other.leasing.hold(space.exclusive("a"));
        assertThat(host.operate(FIRST, 1, new VmOperation.TakeSnapshot(1), vm)).contains("nothing was changed", "beta");
        until(theirs::release);
        assertThat(host.operate(FIRST, 2, new VmOperation.TakeSnapshot(2), vm)).isNull();
        assertThat(space.onDisk("a")).returns(true, Sanlock.LeaseInfo::free).returns(3L, Sanlock.LeaseInfo::version);

        ProcessHandle qemuImg = host.hold(new Order.Operate(FIRST, 3, new VmOperation.TakeSnapshot(3), vm), "snapshot");
        assertHeld(1, 4);
        host.leasing.leases.obey(new LockspaceOrder.Leave("ls", 2, true));

        assertThat(host.operated(3)).contains("made to leave");
        assertThat(qemuImg.isAlive()).isFalse();
    }

    private void migrate(Stage heldAt) {
        host.boot(FIRST, vm);
        other.runner.obey(new Order.ReceiveVm(SECOND, vm, "ann", null));
        MigrationEndpoint endpoint =
                other.report(SECOND, report -> report.endpoint() != null).endpoint();
        host.libvirt.holdAt = heldAt;
        host.runner.obey(new Order.Operate(FIRST, 1, new VmOperation.Migrate(endpoint, null), vm));
        until(() -> heldAt == null || host.libvirt.reached == heldAt);
    }

    @Test
    void theLeaseFollowsAMigration() throws Exception {
        migrate(Stage.WHOLE);
        assertHeld(1, 1);
        Process source = host.libvirt.qemus.get("1");

        host.libvirt.holdAt = null;

        other.started(SECOND);
        assertThat(source.waitFor(1, TimeUnit.SECONDS)).isTrue();
        assertThat(host.ended(FIRST).departed()).isTrue();
        assertHeld(2, 2);
    }

    @Test
    void theLeaseFollowsWhenBothAgentsAreRestartedAsTheGuestLeaves() throws Exception {
        migrate(Stage.LEFT);
        restart(other);
        restart(host);
        host.runner.obey(new Order.Check(FIRST));
        assertThat(host.ended(FIRST).departed()).isTrue();
        assertThat(space.onDisk("a").free()).isTrue();

        other.runner.obey(new Order.CommitVm(SECOND, false));

        other.started(SECOND);
        assertHeld(2, 2);
    }

    @Test
    void aCopyIsNeverRunIfAnotherHadTheLeaseInBetween() throws Exception {
        migrate(Stage.LEFT);
        restart(host);
        host.ended(FIRST);
        until(host.leasing.hold(space.exclusive("a"))::release);

        other.runner.obey(new Order.CommitVm(SECOND, false));

        assertThat(other.ended(SECOND).reason()).startsWith("lost: ").contains("changed hands");
        assertThat(other.libvirt.ran).isEmpty();
    }

    @Test
    void aMigrationThatFailsLeavesTheLeaseAtTheSource() throws Exception {
        migrate(Stage.WHOLE);

        restart(other);

        assertThat(host.operated(1)).isNotNull();
        other.stopAndForget(SECOND);
        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
        assertHeld(1, 1);
    }

    @Test
    void itsDisksBypassThePageCacheAndStillGrow() throws Exception {
        DiskSpec swap = new DiskSpec(null, 1L << 20, false, false, true, null, null);
        host.boot(FIRST, leased(swap));
        assertThat(host.xpath("count(//disk/driver[@cache='none'])")).isEqualTo("2");
        host.stopAndForget(FIRST);

        host.boot(SECOND, leased(swap.sized(4 << 20)));

        assertThat(QemuImg.size(host.shared.disk("1", 1))).isEqualTo(4 << 20);
    }

    private Blueprint leased(DiskSpec more) {
        Blueprint plain = TestHost.blueprint("nfs", List.of(), more);
        return new Blueprint(plain.spec().holding(List.of(space.exclusive("a"))), plain.images(), plain.nics());
    }

    @Test
    void aMigrationIsRefusedWhileWorkOnTheSourceWaitsForTheLease() throws Exception {
        host.boot(FIRST, vm);
        host.runner.obey(TestHost.start(attempt(2, 1), vm));
        host.leasing.whyWaiting(attempt(2, 1));
        other.runner.obey(new Order.ReceiveVm(SECOND, vm, "ann", null));
        MigrationEndpoint endpoint =
                other.report(SECOND, report -> report.endpoint() != null).endpoint();

        assertThat(host.operate(FIRST, 1, new VmOperation.Migrate(endpoint, null), vm))
                .contains("vm/2 waits", "ls/a");

        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
        assertHeld(1, 1);
    }

    @Test
    void aTargetDoesNotWaitForItsLeasesForEver() throws Exception {
        migrate(Stage.LEFT);
        other.timing = TestHost.timing(Duration.ofSeconds(1), Duration.ofMinutes(1));
        restart(other);

        other.runner.obey(new Order.CommitVm(SECOND, false));

        assertThat(other.ended(SECOND).reason()).startsWith("lost: ").contains("its leases after 1 s");
        assertThat(other.libvirt.ran).isEmpty();
    }
}
