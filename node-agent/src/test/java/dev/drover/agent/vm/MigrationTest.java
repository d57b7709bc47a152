package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.SHA256;
import static dev.drover.agent.vm.TestHost.attempt;
import static dev.drover.agent.vm.TestHost.blueprint;
import static dev.drover.agent.vm.TestHost.names;
import static dev.drover.agent.vm.TestHost.start;
import static dev.drover.agent.vm.TestHost.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.vm.FakeHypervisor.Stage;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.VmOperation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Two agents with real doors between their fake daemons. The test plays the server. */
class MigrationTest {
    private static final Attempt FIRST = attempt(1, 1);
    private static final Attempt SECOND = attempt(1, 2);
    private static final Blueprint VM = blueprint("nfs", List.of());

    private TestHost source;
    private TestHost target;

    @BeforeEach
    void open(@TempDir Path dir) throws IOException {
        source = new TestHost(dir.resolve("a"), dir.resolve("shared"));
        target = new TestHost(dir.resolve("b"), dir.resolve("shared"));
        source.libvirt.peer = target.libvirt;
        source.boot(FIRST, VM);
    }

    @AfterEach
    void close() throws IOException {
        target.runner.close();
        source.close();
        target.close();
    }

    private MigrationEndpoint receive() {
        target.runner.obey(new Order.ReceiveVm(SECOND, VM, "ann", null));
        return target.report(SECOND, report -> report.endpoint() != null).endpoint();
    }

    private Order send(Stage heldAt) {
        source.libvirt.holdAt = heldAt;
        Order order = new Order.Operate(FIRST, 1, new VmOperation.Migrate(receive(), null), VM);
        source.runner.obey(order);
        until(() -> heldAt == null || source.libvirt.reached == heldAt);
        return order;
    }

    private void assertItMoved() throws IOException {
        assertThat(source.ended(FIRST).departed()).isTrue();
        target.started(SECOND);
        source.forget(FIRST);
        assertThat(source.libvirt.domains).isEmpty();
        assertThat(source.files.vms()).isEmptyDirectory();
        assertThat(target.libvirt.starts).isEmpty();
        assertThat(names(target.shared.home("1")))
                .containsExactlyInAnyOrder("disk0.qcow2", "console.log", "uses-" + SHA256);
    }

    private void assertItStayed(String failure) {
        assertThat(source.operated(1)).contains(failure);
        target.stopAndForget(SECOND);
        assertThat(source.libvirt.domains).containsEntry("1", State.RUNNING);
        assertThat(target.libvirt.ran).isEmpty();
        assertThat(target.libvirt.domains).isEmpty();
        assertThat(target.files.vms()).isEmptyDirectory();
        assertThat(source.shared.disk("1", 0)).exists();
    }

    @Test
    void theSourcesWordRunsTheGuestAndRepeatedOrdersDoNothing() throws Exception {
        Order order = send(null);
        source.runner.obey(order);
        assertItMoved();

        for (Order late : List.of(
                new Order.ReceiveVm(SECOND, VM, "ann", null),
                new Order.CommitVm(SECOND, true),
                new Order.Check(SECOND))) {
            assertThat(target.answer(late).end()).isNull();
        }
        assertThat(source.answer(start(FIRST, VM)).end()).isNotNull();
        assertThat(target.libvirt.domains).containsEntry("1", State.RUNNING);
        assertThat(target.xpath("//serial/log/@file"))
                .isEqualTo(target.shared.console("1").toString());
        assertThat(source.libvirt.migratedUnsafely).isTrue();
    }

    @Test
    void aPausedGuestEndsUpPaused() throws IOException {
        source.runner.obey(new Order.Suspend(FIRST, 1, true));
        until(() -> source.libvirt.domains.get("1") == State.PAUSED);
        source.restart();

        send(null);

        assertItMoved();
        until(() -> target.libvirt.domains.get("1") == State.PAUSED);
    }

    @ParameterizedTest
    @EnumSource(names = {"COPYING", "PAUSED", "WHOLE"})
    void aSourceAgentKilledBeforeTheEndKeepsTheGuest(Stage stage) throws IOException {
        Order order = send(stage);
        source.restart();
        source.runner.obey(order);

        assertItStayed("restarted");
    }

    @ParameterizedTest
    @EnumSource(names = {"COPYING", "PAUSED", "WHOLE"})
    void aTargetAgentKilledBeforeTheEndNeverRunsItsCopy(Stage stage) throws IOException {
        send(stage);
        target.restart();
        target.runner.obey(new Order.ReceiveVm(SECOND, VM, "ann", null));

        assertItStayed("cut");
    }

    @ParameterizedTest
    @EnumSource(names = {"COPYING", "PAUSED", "WHOLE"})
    void aSourceSaysNothingWhileItsLibvirtIsSilent(Stage stage) {
        send(stage);
        source.libvirt.reachable = false;
        until(() -> source.libvirt.failedCalls.get() > 3);
        assertThat(source.sent).noneMatch(report -> report.hasEnded() || report instanceof Report.Operated);
        source.libvirt.reconnect();

        assertItStayed("did not answer");
    }

    @ParameterizedTest
    @CsvSource({"true,false", "false,true", "true,true"})
    void afterTheGuestHasLeftTheServersWordRunsIt(boolean killSource, boolean killTarget) throws IOException {
        send(Stage.LEFT);
        if (killSource) {
            source.restart();
        }
        if (killTarget) {
            target.restart();
        }
        assertThat(source.ended(FIRST).departed()).isTrue();
        assertThat(target.libvirt.ran).isEmpty();

        target.runner.obey(new Order.CommitVm(SECOND, false));

        assertItMoved();
    }

    @Test
    void aCopyWhoseSourceCrashedIsNeverRun() throws IOException {
        send(Stage.WHOLE);
        source.kill();
        source.libvirt.domains.put("1", State.CRASHED);
        source.restart();
        assertThat(source.ended(FIRST)).returns(true, VmEnd::failed).returns(false, VmEnd::departed);

        target.runner.obey(new Order.Check(SECOND));

        assertThat(target.ended(SECOND).failed()).isTrue();
        assertThat(target.libvirt.ran).isEmpty();
        assertThat(target.libvirt.domains).isEmpty();
        assertThat(source.sent).noneMatch(Report.Operated.class::isInstance);
    }

    @Test
    void aCommitWithNoCopyFailsAndBootsNothing() {
        receive();
        target.runner.obey(new Order.CommitVm(SECOND, false));

        assertThat(target.ended(SECOND).failed()).isTrue();
        assertThat(target.libvirt.starts).isEmpty();
        assertThat(target.libvirt.domains).isEmpty();
    }

    @Test
    void aStopCallsItOff() {
        send(Stage.COPYING);
        source.runner.obey(new Order.Stop(FIRST, 3600));

        assertItStayed("being stopped");
    }

    @ParameterizedTest
    @CsvSource({"1,600,did not finish", "600,1,nothing moved"})
    void oneThatDoesNotEndIsGivenUp(long deadline, long stall, String failure) throws IOException {
        source.timing = TestHost.timing(Duration.ofSeconds(deadline), Duration.ofSeconds(stall));
        source.restart();
        source.libvirt.holdAt = Stage.COPYING;
        source.runner.obey(new Order.Operate(FIRST, 1, new VmOperation.Migrate(receive(), null), VM));

        assertItStayed(failure);
    }

    @ParameterizedTest
    @CsvSource({"true,not the agent that expects the guest", "false,does not let this host in"})
    void aDoorNeedsItsCertificateAndItsSecret(boolean wrongCertificate, String failure) {
        MigrationEndpoint endpoint = receive();
        String wrong = "0".repeat(64);
        source.runner.obey(new Order.Operate(
                FIRST,
                1,
                new VmOperation.Migrate(
                        new MigrationEndpoint(
                                endpoint.address(),
                                endpoint.port(),
                                wrongCertificate ? wrong : endpoint.fingerprint(),
                                wrongCertificate ? endpoint.secret() : wrong),
                        null),
                VM));

        assertItStayed(failure);
    }

    @Test
    void aTargetThatWasRestartedBeforeTheCopyOpensAnotherDoor() throws IOException {
        receive();
        target.restart();

        send(null);

        assertItMoved();
    }

    @Test
    void aGuestCannotChangeItsAccelerator() throws IOException {
        target.kvm = true;
        target.restart();

        send(null);

        assertItStayed("one host uses KVM");
    }
}
