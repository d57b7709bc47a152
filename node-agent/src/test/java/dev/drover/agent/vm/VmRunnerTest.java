package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.start;
import static dev.drover.agent.vm.TestHost.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.host.Account;
import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.SocketPaths;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VmRunnerTest {
    private static final Attempt FIRST = attempt(1, 1);
    private static final Attempt SECOND = attempt(1, 2);

    private TestHost host;

    @BeforeEach
    void open(@TempDir Path dir) throws IOException {
        host = new TestHost(dir);
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    @Test
    void clonesAndBootsOnceReportingEachStep() throws Exception {
        Order order = start(FIRST, DiskSpec.of("base", 4L << 20), DiskSpec.of(null, (1L << 20) + 1));
        host.runner.obey(order);
        VmReport report = host.started(FIRST);

        assertThat(host.sent).hasSize(3);
        assertThat(List.of(report.cloneStartedAt(), report.cloneFinishedAt(), report.startedAt()))
                .isSorted();
        assertThat(TestHost.run("qemu-img", "info", host.local.disk("1", 0)))
                .contains(
                        "backing file: ../../images/" + TestHost.SHA256, "backing file format: raw", "(1048576 bytes)");
        assertThat(QemuImg.size(host.local.disk("1", 1))).isEqualTo(4194304);
        assertThat(TestHost.run("qemu-img", "info", host.local.disk("1", 2)))
                .doesNotContain("backing")
                .contains("(1049088 bytes)");
        assertThat(host.answer(order)).isEqualTo(report);
        assertThat(host.libvirt.starts).containsExactly("1");
    }

    @Test
    void anOvertakenSuspensionDoesNothing() {
        host.boot(FIRST);
        host.runner.obey(new Order.Suspend(FIRST, 1, true));
        TestHost.until(() -> host.libvirt.domains.get("1") == State.PAUSED);
        host.runner.obey(new Order.Suspend(FIRST, 2, false));
        TestHost.until(() -> host.libvirt.domains.get("1") == State.RUNNING);
        host.answer(new Order.Suspend(FIRST, 1, true));
        host.answer(new Order.Check(FIRST));

        assertThat(host.libvirt.domains).containsEntry("1", State.RUNNING);
        assertThat(host.answer(new Order.Suspend(attempt(2, 1), 1, true)).attempt())
                .isEqualTo(attempt(2, 1));
        assertThat(host.ended(attempt(2, 1)).reason()).startsWith("lost");
    }

    @ParameterizedTest
    @CsvSource({"0, stopped by force", "1, did not power off in time"})
    void aKillSaysWhetherTheGuestWasAskedFirst(int grace, String reason) {
        host.boot(FIRST);
        host.runner.obey(new Order.Stop(FIRST, grace));

        assertThat(host.ended(FIRST).reason()).contains(reason);
    }

    @Test
    void theDomainHoldsPathsAsTextAndNothingOfTheUsers() throws Exception {
        host.boot(FIRST);

        assertThat(host.xpath("//disk/source/@file"))
                .isEqualTo(host.local.disk("1", 0).toString());
        assertThat(host.xpath("//serial/log[@append='on']/@file"))
                .isEqualTo(host.files.console("1").toString());
        assertThat(host.xpath("count(//disk/backingStore/backingStore[not(*)])"))
                .isEqualTo("1");
        assertThat(host.xpath("//seclabel/label"))
                .startsWith("+" + Account.current().uid() + ":");
        assertThat(host.libvirt.xml.get("1")).doesNotContain("evil");
    }

    @Test
    void anotherDirectorysDomainsAreNotOurs(@TempDir Path other) {
        DomainXml ours = new DomainXml(host.files, new SocketPaths(other), false, false, GuestAccounts.NONE);

        assertThat(ours.id(ours.name("7"))).contains("7");
        assertThat(ours.id(new DomainXml(new VmFiles(other), new SocketPaths(other), false, false, GuestAccounts.NONE)
                        .name("7")))
                .isEmpty();
    }

    @Test
    void aHeldCloneAndAHungStartDelayNoOtherVmAndCanBeStopped() throws IOException {
        ProcessHandle clone = host.startHeld(FIRST);
        host.libvirt.hungStarts.add("2");
        IntStream.rangeClosed(2, 10).forEach(id -> host.runner.obey(start(attempt(id, 1))));
        IntStream.rangeClosed(3, 10).forEach(id -> host.started(attempt(id, 1)));
        until(() -> host.libvirt.starts.contains("2"));
        assertThat(host.cluster.fetches).hasValue(1);

        for (Attempt stuck : List.of(FIRST, attempt(2, 1))) {
            host.runner.obey(new Order.Stop(stuck, 3600));
            assertThat(host.ended(stuck))
                    .returns(false, VmEnd::failed)
                    .returns("stopped before it started", VmEnd::reason);
        }
        until(() -> !clone.isAlive());
        assertThat(Directories.list(host.files.home("1"), "*")).containsExactly(host.files.record("1"));
        assertThat(host.libvirt.domains).hasSize(8).doesNotContainKeys("1", "2");
    }

    @Test
    void deleteCutsAHeldCloneShort() throws IOException {
        ProcessHandle clone = host.startHeld(FIRST);
        host.delete(FIRST);

        until(() -> !clone.isAlive());
        assertThat(host.files.home("1")).doesNotExist();
    }

    @Test
    void stopPressesTheButtonUntilTheGuestHearsAndKeepsDisksAndLog() throws IOException {
        host.libvirt.pressesToPowerOff = 3;
        host.boot(FIRST);
        Files.writeString(host.local.disk("1", 0), "the guest's data", StandardOpenOption.APPEND);
        Files.writeString(host.files.console("1"), "first boot");
        LogFile log = host.runner.log(FIRST, false);
        assertThat(log.complete()).isFalse();

        host.runner.obey(new Order.Stop(FIRST, Long.MAX_VALUE));
        assertThat(host.ended(FIRST).reason()).isEqualTo("the guest powered off");
        assertThat(log.complete()).isTrue();
        host.runner.obey(new Order.Forget(FIRST));

        assertThat(host.boot(SECOND).cloneStartedAt()).isNull();
        assertThat(host.local.disk("1", 0)).content(StandardCharsets.ISO_8859_1).endsWith("the guest's data");
        assertThat(host.files.console("1")).hasContent("first boot");
    }

    @Test
    void aRepeatedStopOnlyBringsTheKillForward() {
        host.boot(FIRST);
        host.runner.obey(new Order.Stop(FIRST, 3600));
        until(() -> host.libvirt.presses.size() > 1);
        host.libvirt.reachable = false;
        host.runner.obey(new Order.Stop(FIRST, 0));
        host.runner.obey(new Order.Stop(FIRST, 3600));
        host.libvirt.reachable = true;

        assertThat(host.ended(FIRST).reason()).startsWith("stopped by force");
        assertThat(host.libvirt.domains).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"POWERED_OFF,false", "DESTROYED,false", "CRASHED,true", "OFF,true", "MISSING,true"})
    void anEndIsNoticedByEvent(State state, boolean failed) {
        host.boot(FIRST);
        host.libvirt.becomes("1", state);

        assertThat(host.ended(FIRST).failed()).isEqualTo(failed);
        assertThat(host.libvirt.domains).isEmpty();
    }

    @Test
    void silenceFromLibvirtEndsNothing() {
        host.boot(FIRST);
        host.libvirt.reachable = false;
        host.runner.obey(new Order.DeleteVm(FIRST, null));
        until(() -> host.libvirt.failedCalls.get() > 3);

        assertThat(host.answer(new Order.Check(FIRST)).end()).isNull();
        assertThat(host.local.disk("1", 0)).exists();

        host.libvirt.reconnect();
        until(() -> host.sent.stream().anyMatch(Report.VmDeleted.class::isInstance));
        assertThat(host.libvirt.domains).isEmpty();
    }

    @Test
    void aStartThatLibvirtRefusesFailsInItsWords() {
        host.libvirt.refusals.put("1", "cannot set up guest memory");
        host.runner.obey(start(FIRST));

        assertThat(host.ended(FIRST))
                .returns(true, VmEnd::failed)
                .returns("could not start: cannot set up guest memory", VmEnd::reason);
        assertThat(host.libvirt.domains).isEmpty();
    }

    @Test
    void aFailedCloneLeavesNothingOnceForgotten() throws IOException {
        Files.createFile(host.marker(FIRST, "create.full"));
        host.runner.obey(start(FIRST));
        assertThat(host.ended(FIRST).reason()).contains("No space left on device");
        assertThat(host.ended(FIRST).hostFault()).isEqualTo("its disk is full");
        assertThat(TestHost.names(host.files.home("1"))).containsExactly("vm.json");

        host.runner.obey(new Order.Forget(FIRST));
        until(() -> !Files.exists(host.files.home("1")));
        assertThat(host.answer(start(FIRST)).end()).isNotNull();
    }

    @Test
    void lostDisksAreNeverClonedAfresh() throws IOException {
        host.boot(FIRST);
        host.runner.obey(new Order.Stop(FIRST, 0));
        host.ended(FIRST);
        Files.delete(host.local.disk("1", 0));
        host.runner.obey(start(SECOND));

        assertThat(host.ended(SECOND).reason()).contains("disks are gone");
        assertThat(host.local.disk("1", 0)).doesNotExist();
    }

    @Test
    void aNewerAttemptWaitsForTheOlderToBeGone() {
        host.boot(FIRST);
        host.runner.obey(start(SECOND));
        assertThat(host.ended(FIRST).reason()).isEqualTo("replaced by attempt 2");

        host.boot(SECOND);
        assertThat(host.answer(new Order.DeleteVm(FIRST, null)).end()).isNotNull();
        assertThat(host.answer(new Order.Stop(FIRST, 0)).end()).isNotNull();
        assertThat(host.answer(new Order.Check(SECOND)).end()).isNull();
    }

    @Test
    void aDeleteFromADatabaseThatMissedTheLastAttemptStillRemovesTheVm() {
        host.boot(FIRST);
        host.runner.obey(new Order.Stop(FIRST, 0));
        host.ended(FIRST);
        host.boot(SECOND);
        host.runner.obey(new Order.Stop(SECOND, 0));
        host.ended(SECOND);

        host.delete(FIRST);

        assertThat(host.local.disk("1", 0)).doesNotExist();
    }

    @Test
    void anUnknownAttemptIsLost() {
        assertThat(host.answer(new Order.Check(FIRST)).end().reason()).startsWith("lost");
        assertThatThrownBy(() -> host.runner.log(attempt(2, 1), false)).hasMessageContaining("no console log of VM 2");
    }

    @Test
    void stopAllEndsEverythingAndStartsNoMore() throws Exception {
        host.boot(FIRST);
        host.startHeld(attempt(2, 1));
        host.runner.stopAll("stopped by drover down", Duration.ofMillis(20));

        assertThat(host.libvirt.domains).isEmpty();
        assertThat(host.libvirt.shutDown).isTrue();
        assertThat(host.local.disk("1", 0)).exists();
        host.runner.obey(start(attempt(3, 1)));
        for (int id = 1; id <= 3; id++) {
            assertThat(host.ended(attempt(id, 1)).reason()).isEqualTo("interrupted: stopped by drover down");
        }
        assertThat(host.libvirt.starts).containsExactly("1");
    }

    @Test
    void aHungStartGivesUpItsTurn() throws IOException {
        host.starts = 1;
        host.restart();
        host.libvirt.hungStarts.add("1");
        host.runner.obey(start(FIRST));
        until(() -> host.libvirt.starts.contains("1"));

        assertThat(host.boot(attempt(2, 1)).end()).isNull();
        assertThat(host.libvirt.domains).containsEntry("1", State.STARTING);
    }

    @ParameterizedTest
    @CsvSource({
        "auto,false,false,true",
        "auto,true,false,false",
        "on,true,false,true",
        "off,false,false,false",
        "on,false,true,false"
    })
    void leanStartIsUsedWhereItIsWantedAndWorks(String setting, boolean kvm, boolean refused, boolean lean)
            throws IOException {
        host.leanStart = setting;
        host.kvm = kvm;
        host.libvirt.refusesLeanStart = refused;
        host.restart();

        host.boot(FIRST);

        assertThat(host.libvirt.xml.get("1").contains("qemu:del")).isEqualTo(lean);
        assertThat(host.runner.facts().support().leanStart()).isEqualTo(lean);
    }

    @Test
    void aCardIsOnItsBridgeAndBringsASeed() throws Exception {
        host.boot(FIRST, TestHost.blueprint(VmSpec.LOCAL, List.of(card("br0"))));

        assertThat(host.xpath("concat(//interface/source/@bridge, ' ', //mac/@address, ' ', //interface/model/@type)"))
                .isEqualTo("br0 02:00:00:00:00:01 e1000");
        assertThat(Path.of(host.xpath("//disk[@device='cdrom']/source/@file")))
                .isEqualTo(host.files.home("1").resolve("seed.iso"))
                .isNotEmptyFile();
    }

    @Test
    void aMissingBridgeIsTheHostsFault() {
        host.runner.obey(start(FIRST, TestHost.blueprint(VmSpec.LOCAL, List.of(card("br9")))));

        assertThat(host.ended(FIRST).hostFault()).isEqualTo("it lacks the bridge br9");
        assertThat(host.libvirt.starts).isEmpty();
    }

    private static NicView card(String bridge) {
        return new NicView("lan", bridge, "e1000", "02:00:00:00:00:01", "192.0.2.1", 24, null, List.of());
    }

    @Test
    void typingReachesTheSerialSocketInOrder() throws Exception {
        assertThatThrownBy(host.runner.type(FIRST, new byte[1])::get).hasMessageContaining("not running");
        host.boot(FIRST);
        assertThatThrownBy(host.runner.type(FIRST, new byte[1])::get).hasMessageContaining("takes no input");

        try (ServerSocketChannel qemu = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(host.xpath("//serial/source/@path")))) {
            var unused = host.runner.type(FIRST, "l".getBytes(UTF_8));
            host.runner.type(FIRST, "s".getBytes(UTF_8)).get();

            try (InputStream line = Channels.newInputStream(qemu.accept())) {
                assertThat(line.readNBytes(2)).asString().isEqualTo("ls");
            }
        }
    }
}
