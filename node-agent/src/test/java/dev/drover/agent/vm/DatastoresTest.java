package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.blueprint;
import static dev.drover.agent.vm.TestHost.names;
import static dev.drover.agent.vm.TestHost.run;
import static dev.drover.agent.vm.TestHost.start;
import static dev.drover.agent.vm.TestHost.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.disk.QemuImg;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.DiskSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two hosts that mount one directory. */
class DatastoresTest {
    private static final Attempt FIRST = attempt(1, 1);
    private static final Attempt SECOND = attempt(1, 2);
    private static final Blueprint VM = blueprint("nfs", List.of());

    private TestHost one;
    private TestHost other;

    @BeforeEach
    void open(@TempDir Path dir) throws IOException {
        one = new TestHost(dir.resolve("a"), dir.resolve("shared"));
        other = new TestHost(dir.resolve("b"), dir.resolve("shared"));
    }

    @AfterEach
    void close() throws IOException {
        other.runner.close();
        one.close();
        other.close();
    }

    @Test
    void aVmMadeOnOneHostBootsAndIsDeletedOnTheOther() throws Exception {
        assertThat(one.boot(FIRST, VM).datastoreId())
                .isEqualTo(other.runner.facts().support().datastores().get("nfs"))
                .isNotNull();
        one.stopAndForget(FIRST);

        assertThat(other.boot(SECOND, VM).cloneStartedAt()).isNull();
        assertThat(other.xpath("//disk/source/@file"))
                .isEqualTo(one.shared.disk("1", 0).toString());
        assertThat(other.cluster.fetches).hasValue(0);

        other.delete(SECOND, "nfs");
        assertThat(one.shared.vms()).isEmptyDirectory();
        one.restart();
        until(() -> names(one.files.vms()).isEmpty());
    }

    @Test
    void anEmptyMountPointIsNotTheDatastore() throws IOException {
        Path mount = one.shared.root().getParent();
        Files.move(mount, mount.resolveSibling("unmounted"));
        Files.createDirectory(mount);
        one.restart();

        one.runner.obey(start(FIRST, VM));

        assertThat(one.ended(FIRST).hostFault()).isEqualTo("its datastore nfs is out of reach");
        assertThat(one.runner.facts().support().datastores()).isEmpty();
        assertThat(mount).isEmptyDirectory();
        Files.move(mount.resolveSibling("unmounted"), mount, StandardCopyOption.REPLACE_EXISTING);
        until(() -> one.runner.facts().support().datastores().containsKey("nfs"));
    }

    @Test
    void disksThatTheServerNeverHeardOfAreKept() throws IOException {
        one.boot(FIRST, VM);
        Files.writeString(one.shared.disk("1", 0), "data", StandardOpenOption.APPEND);

        other.runner.obey(new Order.StartVm(SECOND, VM, false));

        assertThat(other.started(SECOND).cloneFinishedAt()).isNotNull();
        assertThat(one.shared.disk("1", 0)).content(StandardCharsets.ISO_8859_1).endsWith("data");
    }

    @Test
    void disksThatAreGoneAreNotClonedAfresh() {
        other.runner.obey(start(SECOND, VM));

        assertThat(other.ended(SECOND).reason()).contains("disks are gone");
        assertThat(other.shared.home("1")).doesNotExist();
    }

    @Test
    void aFullDatastoreFailsOneVmAndLeavesNoFileOfIt() throws IOException {
        Files.createFile(one.marker(FIRST, "convert.full"));

        one.runner.obey(
                start(FIRST, blueprint("nfs", List.of(), new DiskSpec("base", null, true, false, false, null, null))));

        assertThat(one.ended(FIRST))
                .returns(null, VmEnd::hostFault)
                .extracting(VmEnd::reason)
                .asString()
                .contains("No space left");
        assertThat(one.shared.vms()).isEmptyDirectory();
        assertThat(one.boot(attempt(2, 1), VM).end()).isNull();
    }

    @Test
    void eachKindOfDiskIsMadeAndGrowsAtALaterStart() throws Exception {
        DiskSpec full = new DiskSpec("base", 2L << 20, true, true, false, null, null);
        DiskSpec swap = new DiskSpec(null, 1L << 20, false, false, true, null, null);
        one.boot(FIRST, blueprint("nfs", List.of(), full, swap));
        assertThat(run("qemu-img", "info", one.shared.disk("1", 1)))
                .doesNotContain("backing")
                .contains("(2097152 bytes)");
        assertThat(one.xpath("count(//disk[readonly])")).isEqualTo("1");
        one.stopAndForget(FIRST);

        other.boot(SECOND, blueprint("nfs", List.of(), full.sized(3 << 20), swap.sized(4 << 20)));

        assertThat(QemuImg.size(one.shared.disk("1", 1))).isEqualTo(3 << 20);
        Path raw = one.marker(FIRST, "raw");
        run("qemu-img", "convert", one.shared.disk("1", 2), raw);
        byte[] area = Files.readAllBytes(raw);
        assertThat(new String(area, 4086, 10, UTF_8)).isEqualTo("SWAPSPACE2");
        assertThat(ByteBuffer.wrap(area).order(ByteOrder.LITTLE_ENDIAN).getInt(1028))
                .isEqualTo(1023);
    }

    @Test
    void aHostWithNoRecordOperatesButNotForAnOvertakenOrder() {
        one.boot(FIRST, VM);
        one.stopAndForget(FIRST);
        other.stopAndForget(SECOND);

        assertThat(other.operate(SECOND, 2, new VmOperation.TakeSnapshot(2), VM))
                .isNull();
        assertThat(one.operate(FIRST, 1, new VmOperation.TakeSnapshot(1), VM)).contains("a later operation");
        assertThat(other.runner.reports()).isEmpty();
    }

    @Test
    void anAttemptDropsTheDraftsOfEarlierOnesOnly() throws Exception {
        one.boot(FIRST, VM);
        Path earlier = Files.createDirectory(one.shared.home("1").resolve("draft-1-77"));
        Path later = Files.createDirectory(one.shared.home("1").resolve("draft-10-77"));
        Files.createFile(earlier.resolve("0"));

        other.runner.obey(new Order.StartVm(SECOND, VM, false));

        other.started(SECOND);
        assertThat(earlier).doesNotExist();
        assertThat(later).exists();
        assertThat(other.xpath("count(//driver[@cache])")).isEqualTo("0");
    }
}
