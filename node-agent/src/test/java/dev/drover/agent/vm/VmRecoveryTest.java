package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.start;
import static dev.drover.agent.vm.TestHost.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.agent.disk.Mount;
import dev.drover.agent.host.Cgroups;
import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.work.Directories;
import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the next agent makes of what the last one left. */
class VmRecoveryTest {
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
    void aRunningVmIsAdopted() throws IOException {
        VmReport before = host.boot(FIRST);
        host.restart();

        assertThat(Json.write(host.runner.reports())).isEqualTo(Json.write(List.of(before)));
        assertThat(host.answer(start(FIRST)).end()).isNull();
        assertThat(host.libvirt.starts).containsExactly("1");
    }

    @ParameterizedTest
    @CsvSource({"POWERED_OFF,false,powered off", "CRASHED,true,crashed", "OFF,true,reboot"})
    void anEndWhileNoAgentRanIsReportedUntilForgotten(State state, boolean failed, String words) throws IOException {
        host.boot(FIRST);
        host.kill();
        host.libvirt.domains.put("1", state);
        host.restart();

        VmEnd end = host.ended(FIRST);
        assertThat(end.failed()).isEqualTo(failed);
        assertThat(end.reason()).contains(words);
        host.restart();
        assertThat(host.runner.reports()).hasSize(1);
        host.runner.obey(new Order.Forget(FIRST));
        until(() -> host.runner.reports().isEmpty());
        host.restart();
        assertThat(host.runner.reports()).isEmpty();
    }

    @Test
    void aHalfMadeCloneIsRedoneWhenTheOrderIsRepeated() throws IOException {
        host.startHeld(FIRST);
        host.restart();
        host.boot(FIRST);

        assertThat(Directories.list(host.files.home("1"), "*"))
                .containsExactlyInAnyOrder(
                        host.files.record("1"),
                        host.local.disk("1", 0),
                        host.local.use("1", TestHost.SHA256),
                        host.files.console("1"));
    }

    @ParameterizedTest
    @CsvSource({"RUNNING,1", "POWERED_OFF,1", "OFF,2", "MISSING,2"})
    void aStartThatWasUnderWayIsRedoneOnlyIfTheGuestNeverRan(State state, int starts) throws IOException {
        host.libvirt.hungStarts.add("1");
        host.runner.obey(start(FIRST));
        until(() -> host.libvirt.starts.contains("1"));
        host.kill();
        host.libvirt.hungStarts.clear();
        host.libvirt.domains.put("1", state);
        host.restart();
        host.boot(FIRST);

        assertThat(host.libvirt.starts).hasSize(starts);
    }

    @Test
    void aStopGoesOnWithoutBeingRepeated() throws IOException {
        host.boot(FIRST);
        host.answer(new Order.Stop(FIRST, 3600));
        host.restart();
        host.libvirt.pressesToPowerOff = 1;

        assertThat(host.ended(FIRST).failed()).isFalse();
    }

    @Test
    void aStartAfterItsStopDoesNothing() throws IOException {
        host.runner.obey(new Order.Stop(FIRST, 10));
        host.ended(FIRST);
        host.restart();
        assertThat(host.answer(start(FIRST)).end()).isNotNull();

        host.runner.obey(new Order.Forget(FIRST));
        until(() -> host.runner.reports().isEmpty());
        host.restart();
        assertThat(host.answer(start(FIRST)).end()).isNotNull();
        assertThat(host.files.vms()).isEmptyDirectory();
    }

    @Test
    void noAttemptOfADeletedVmStartsAgain() throws IOException {
        host.boot(FIRST);
        host.libvirt.becomes("1", State.POWERED_OFF);
        host.ended(FIRST);
        host.boot(SECOND);
        host.delete(SECOND);
        host.restart();
        host.delete(SECOND);

        assertThat(host.answer(start(FIRST)).end()).isNotNull();
        assertThat(host.answer(start(SECOND)).end()).isNotNull();
        assertThat(host.libvirt.domains).isEmpty();
        assertThat(host.files.vms()).isEmptyDirectory();
    }

    @Test
    void aSlotHasOneTombstone() throws IOException {
        for (int claim = 1; claim <= 5; claim++) {
            host.delete(new Attempt(Workload.vm(Integer.toString(claim)), 1, 1, claim));
        }

        assertThat(Directories.list(host.files.tombstones(), "*")).hasSize(1);
        assertThat(host.answer(start(new Attempt(Workload.vm("2"), 1, 1, 2))).end())
                .isNotNull();
        assertThat(host.boot(new Attempt(Workload.vm("6"), 1, 1, 6)).end()).isNull();
    }

    @Test
    void withoutLibvirtStartsFailWithTheReasonAndOldGuestsAreUnknown() throws IOException {
        host.boot(FIRST);
        host.kill();
        host.runner = VmRunner.open(
                host.files.dir(),
                host.settings("off"),
                false,
                host.cluster,
                host.leasing.leases,
                Cgroups.NONE,
                host.sent::add);
        host.runner.obey(start(attempt(2, 1)));

        assertThat(host.runner.facts().accelerator()).isNull();
        assertThat(host.ended(attempt(2, 1)).reason())
                .isEqualTo(host.runner.facts().whyNoVms())
                .contains("--libvirt off");
        assertThat(host.answer(new Order.Check(FIRST)).end()).isNull();
    }

    @Test
    void aPausedGuestStaysPausedOverARestartAndIsResumedToBeStopped() throws IOException {
        host.libvirt.pressesToPowerOff = 1;
        host.boot(FIRST);
        host.runner.obey(new Order.Suspend(FIRST, 1, true));
        TestHost.until(() -> host.libvirt.domains.get("1") == State.PAUSED);
        host.restart();
        host.answer(new Order.Check(FIRST));
        assertThat(host.answer(new Order.Check(FIRST)).end()).isNull();
        assertThat(host.libvirt.domains).containsEntry("1", State.PAUSED);

        host.runner.obey(new Order.Stop(FIRST, 600));
        host.runner.obey(new Order.Suspend(FIRST, 2, true));
        assertThat(host.ended(FIRST).reason()).isEqualTo("the guest powered off");
    }

    @Test
    void anotherDaemonIsNotAskedAboutRunningGuests() throws IOException {
        host.boot(FIRST);
        host.kill();
        host.runner = VmRunner.open(
                host.files.dir(),
                host.settings("private"),
                false,
                host.cluster,
                host.leasing.leases,
                Cgroups.NONE,
                host.sent::add);

        assertThat(host.runner.facts().whyNoVms()).contains("--libvirt qemu:///system");
    }

    @Test
    void readsTheFirstFormatAndRefusesANewerOne() throws IOException {
        String stored = """
                {"version":1,"attempt":{"workload":"vm/1","number":1,"slot":101,"claim":101},"phase":"ENDING",
                 "disks":{"datastore":"nfs","kept":true,"cloneStartedAt":"2026-01-01T00:00:01.000Z",
                  "cloneFinishedAt":"2026-01-01T00:00:02.000Z","datastoreId":"d"},
                 "launch":{"at":"2026-01-01T00:00:03.000Z","daemon":"private","arriving":false},
                 "startedAt":"2026-01-01T00:00:04.000Z","stop":{"killAt":"2026-01-01T00:00:05.000Z","reason":"deleted"},
                 "outcome":{"at":"2026-01-01T00:00:06.000Z","failed":false,"reason":"deleted","departed":false},
                 "operation":{"number":1,"task":{"type":"revert","snapshot":1},"at":"2026-01-01T00:00:04.000Z",
                  "booting":true,"finishedAt":"2026-01-01T00:00:04.500Z"}}
                """;
        Files.createDirectory(host.files.home("1"));
        Files.writeString(host.files.record("1"), stored);
        assertThat(Json.MAPPER.readTree(
                        Json.write(new VmStore(host.files).load().get(0))))
                .isEqualTo(Json.MAPPER.readTree(stored));

        host.libvirt.domains.put("1", State.RUNNING);
        host.restart();
        assertThat(host.ended(FIRST).reason()).isEqualTo("deleted");
        assertThat(host.libvirt.domains).isEmpty();

        Files.writeString(host.files.record("1"), "{\"version\":2}");
        assertThatThrownBy(host::restart).hasMessageContaining("newer Drover");
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aDeleteThatWasCutShortIsFinishedWhenItIsRepeated(boolean domainWasRemoved) throws IOException {
        host.boot(FIRST, TestHost.blueprint("nfs", List.of()));
        Path mark = host.shared.root().resolveSibling(Mount.MARK);
        Path aside = Files.move(mark, mark.resolveSibling("aside"));
        host.libvirt.reachable = domainWasRemoved;
        host.runner.obey(new Order.DeleteVm(FIRST, "nfs"));
        until(() -> domainWasRemoved ? host.libvirt.domains.isEmpty() : host.libvirt.failedCalls.get() > 0);
        host.kill();
        assertThat(host.sent).noneMatch(Report.VmDeleted.class::isInstance);
        Files.move(aside, mark);
        host.libvirt.reachable = true;
        host.restart();

        host.delete(FIRST, "nfs");

        assertThat(host.libvirt.domains).isEmpty();
        assertThat(host.shared.vms()).isEmptyDirectory();
        assertThat(host.files.vms()).isEmptyDirectory();
    }

    @Test
    void aStopAfterARestartRemovesAHalfMadeClone() throws IOException {
        host.hold(start(FIRST, TestHost.blueprint("nfs", List.of())), "create");
        host.kill();
        Files.createDirectories(host.shared.home("1").resolve("draft-1-killed"));
        host.restart();

        host.stopAndForget(FIRST);

        assertThat(host.shared.vms()).isEmptyDirectory();
        assertThat(host.files.vms()).isEmptyDirectory();
    }
}
