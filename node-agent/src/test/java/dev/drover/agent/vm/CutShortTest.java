package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.blueprint;
import static dev.drover.agent.vm.TestHost.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.DiskSpec;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is left on the disks when work on them is cut short. */
class CutShortTest {
    private static final Attempt FIRST = attempt(1, 1);
    private static final Attempt SECOND = attempt(1, 2);
    private static final Blueprint VM = blueprint("nfs", List.of(), DiskSpec.of(null, 1L << 20));
    /** The byte that QEMU locks to write to an image. */
    private static final int QEMU_WRITE_LOCK = 101;

    private TestHost host;

    @BeforeEach
    void open(@TempDir Path dir) throws IOException {
        host = new TestHost(dir);
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    private void io(String command) throws Exception {
        for (int disk = 0; disk < 2; disk++) {
            run("qemu-io", "-c", command + " 4k 4k", host.shared.disk("1", disk));
        }
    }

    @Test
    void aRevertThatStoppedHalfwayIsFinishedOnceBeforeTheNextBoot() throws Exception {
        host.boot(FIRST, VM);
        host.stopAndForget(FIRST);
        io("write -P 1");
        host.operate(FIRST, 1, new VmOperation.TakeSnapshot(1), VM);
        io("write -P 2");
        Path second = host.shared.disk("1", 1);
        try (FileChannel file = FileChannel.open(second, StandardOpenOption.WRITE);
                FileLock ignored = file.lock(QEMU_WRITE_LOCK, 1, false)) {
            assertThat(host.operate(FIRST, 2, new VmOperation.Revert(1), VM)).contains("not finished");
        }

        host.boot(SECOND, VM);
        io("read -P 1");
        io("write -P 3");
        host.stopAndForget(SECOND);
        host.boot(attempt(1, 3), VM);
        io("read -P 3");
    }

    @Test
    void aStartThatLibvirtNeverHeardOfEndsWithoutItAndLeavesNoLocalDisks() {
        host.libvirt.reachable = false;
        host.runner.obey(TestHost.start(FIRST));

        Report.VmReport last = host.report(FIRST, report -> report.end() != null);
        assertThat(last.end().isInterrupted()).isTrue();
        assertThat(last.end().hostFault()).isNull();
        assertThat(last.cloneFinishedAt()).isNull();
        assertThat(host.local.disk("1", 0)).doesNotExist();
        assertThat(host.runner.facts().hypervisorFault()).isNotNull();
    }

    @Test
    void disksThatAGuestHasUsedAreNeverGivenUp() {
        host.boot(FIRST);
        host.stopAndForget(FIRST);
        host.libvirt.reachable = false;
        host.runner.obey(TestHost.start(SECOND));

        assertThat(host.ended(SECOND).isInterrupted()).isTrue();
        assertThat(host.local.disk("1", 0)).exists();
    }

    @Test
    void aLogThatWasKeptOnTheHostJoinsTheSharedDisksWhenItsGuestEnds() throws IOException {
        host.boot(FIRST, VM);
        Files.writeString(host.files.console("1"), "before the upgrade");
        try (FileChannel log = host.runner.log(FIRST, false).open().orElseThrow()) {
            assertThat(log.size()).isEqualTo(18);
        }
        host.stopAndForget(FIRST);

        assertThat(host.files.console("1")).doesNotExist();
        assertThat(host.shared.console("1")).hasContent("before the upgrade");
    }
}
