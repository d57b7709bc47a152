package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.SHA256;
import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.blueprint;
import static dev.drover.agent.vm.TestHost.names;
import static dev.drover.agent.vm.TestHost.run;
import static dev.drover.agent.vm.TestHost.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperationsTest {
    private static final Attempt FIRST = attempt(1, 1);
    private static final Blueprint VM = blueprint(VmSpec.LOCAL, List.of(), DiskSpec.of(null, 1L << 20));

    private TestHost host;

    @BeforeEach
    void boot(@TempDir Path dir) throws IOException {
        host = new TestHost(dir);
        host.boot(FIRST, VM);
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    private String operate(long number, VmOperation task) {
        return host.operate(FIRST, number, task, VM);
    }

    private void io(String command) throws Exception {
        for (int disk = 0; disk < 2; disk++) {
            run("qemu-io", "-c", command + " 4k 4k", host.local.disk("1", disk));
        }
    }

    /** The fake libvirt writes no files, so this stands in for its snapshot. */
    private void snapshotThenChange() throws Exception {
        io("write -P 1");
        for (int disk = 0; disk < 2; disk++) {
            run("qemu-img", "snapshot", "-c", "drover-1", host.local.disk("1", disk));
        }
        io("write -P 2");
    }

    @ParameterizedTest
    @CsvSource({"3600,2", "0,1000"})
    void aRebootHappensOnceWithinTheAttempt(long grace, int pressesToPowerOff) throws IOException {
        host.libvirt.pressesToPowerOff = pressesToPowerOff;

        assertThat(operate(1, new VmOperation.Reboot(grace))).isNull();
        host.restart();
        assertThat(operate(1, new VmOperation.Reboot(grace))).isNull();

        assertThat(host.libvirt.starts).hasSize(2);
        assertThat(host.answer(new Order.Check(FIRST)).end()).isNull();
    }

    @Test
    void aGuestThatPowersOffForARebootWhileNoAgentRunsIsBooted() throws IOException {
        host.answer(new Order.Operate(FIRST, 1, new VmOperation.Reboot(3600), VM));
        until(() -> !host.libvirt.presses.isEmpty());
        host.kill();
        host.libvirt.domains.put("1", State.POWERED_OFF);
        host.restart();

        assertThat(operate(1, new VmOperation.Reboot(3600))).isNull();
        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
    }

    @Test
    void aStopCallsARebootOff() {
        host.runner.obey(new Order.Operate(FIRST, 1, new VmOperation.Reboot(3600), VM));
        host.runner.obey(new Order.Stop(FIRST, 0));

        assertThat(host.operated(1)).isEqualTo("the VM was stopped");
        assertThat(host.ended(FIRST).failed()).isFalse();
        assertThat(host.libvirt.starts).hasSize(1);
    }

    @Test
    void aRebootThatCannotBootEndsTheAttempt() {
        host.libvirt.refusals.put("1", "no memory");

        assertThat(operate(1, new VmOperation.Reboot(0))).isEqualTo("no memory");
        assertThat(host.ended(FIRST).reason()).isEqualTo("could not boot again: no memory");
        assertThat(host.libvirt.domains).isEmpty();
    }

    @Test
    void aRunningGuestsSnapshotsAreQemusAndALateOrderDoesNothing() {
        assertThat(operate(1, new VmOperation.TakeSnapshot(1))).isNull();
        assertThat(host.libvirt.snapshots).containsExactly("drover-1");
        assertThat(operate(2, new VmOperation.DeleteSnapshot(1))).isNull();

        host.runner.obey(new Order.Operate(FIRST, 1, new VmOperation.TakeSnapshot(1), VM));
        operate(2, new VmOperation.DeleteSnapshot(1));

        assertThat(host.libvirt.snapshots).isEmpty();
    }

    @Test
    void aStoppedVmIsSnapshottedRevertedAndSaved() throws Exception {
        host.stopAndForget(FIRST);
        io("write -P 1");
        assertThat(operate(1, new VmOperation.TakeSnapshot(1))).isNull();
        io("write -P 2");

        assertThat(operate(2, new VmOperation.Revert(1))).isNull();
        io("read -P 1");
        assertThat(operate(3, new VmOperation.DeleteSnapshot(1))).isNull();
        assertThat(operate(4, new VmOperation.Revert(1))).contains("does not hold that snapshot");
        assertThat(operate(5, new VmOperation.SaveDisk(0))).isNull();

        assertThat(host.cluster.saved.get(5L))
                .startsWith("QFI")
                .contains("an image")
                .doesNotContain(SHA256);
        assertThat(names(host.files.home("1"))).noneMatch(name -> name.startsWith("draft"));
        assertThat(host.libvirt.starts).hasSize(1);
    }

    @Test
    void aRevertToNothingLeavesTheGuestRunning() {
        assertThat(operate(1, new VmOperation.Revert(7))).contains("nothing was changed");
        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
    }

    @Test
    void aRevertThatWasCutShortIsDoneAgain() throws Exception {
        snapshotThenChange();
        host.hold(new Order.Operate(FIRST, 2, new VmOperation.Revert(1), VM), "snapshot");
        host.kill();
        host.libvirt.domains.remove("1");
        host.restart();

        assertThat(operate(2, new VmOperation.Revert(1))).isNull();

        io("read -P 1");
        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
    }

    @Test
    void disksAreNotRevertedAgainUnderAGuestThatHasBooted() throws Exception {
        snapshotThenChange();
        host.libvirt.hungStarts.add("1");
        host.runner.obey(new Order.Operate(FIRST, 2, new VmOperation.Revert(1), VM));
        until(() -> host.libvirt.starts.size() == 2);
        host.kill();
        host.libvirt.domains.put("1", State.RUNNING);
        io("write -P 3");
        host.restart();

        assertThat(operate(2, new VmOperation.Revert(1))).isNull();

        io("read -P 3");
        assertThat(host.libvirt.starts).hasSize(2);
    }

    @Test
    void aDeleteCutsASaveShort() throws IOException {
        host.stopAndForget(FIRST);
        ProcessHandle copy = host.hold(new Order.Operate(FIRST, 1, new VmOperation.SaveDisk(0), VM), "convert");

        host.delete(FIRST);

        until(() -> !copy.isAlive());
        assertThat(host.files.vms()).isEmptyDirectory();
        assertThat(operate(1, new VmOperation.SaveDisk(0))).contains("no record");
    }
}
