package dev.drover.server.vm;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static dev.drover.server.Given.orders;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class MigrationTest {
    private static final Placement SOURCE = new Placement(Given.grant(Workload.vm("1"), 1, 7), 1);
    private static final Placement TARGET = new Placement(
            new Grant("t", 1, 3, new Ticket(Workload.vm("1"), 2), SOURCE.grant().shape()), 2);
    private static final Command MIGRATE = new VmCommand.Operate(VmOperation.Migrate.BY_NAME, null);
    private static final Command DOOR = report(TARGET, null, null);
    private static final Command ARRIVED = report(TARGET, NOON, null);
    private static final Command DEPARTED =
            report(SOURCE, NOON, new Report.VmEnd(NOON, false, "migrated", true, null, null));
    private static final Command TARGET_EMPTY = report(TARGET, null, Report.VmEnd.of(NOON, true, "nothing arrived"));
    private static final State RUNNING = running(",\"datastore\":\"nfs\"");
    private static final State CLAIMED = after(RUNNING, MIGRATE, Given.offer(TARGET.grant()));
    private static final State SENDING = after(CLAIMED, DOOR);

    private static State running(String fields) {
        return after(
                new Absent(), Given.createVm("1", fields), Given.offer(SOURCE.grant()), report(SOURCE, NOON, null));
    }

    private static Command report(Placement of, Instant started, Report.VmEnd end) {
        return new WorkloadCommand.Reported(
                of.host(),
                new Report.VmReport(
                        of.attempt(),
                        null,
                        null,
                        null,
                        of.equals(TARGET) ? new MigrationEndpoint("t", 1, "f", "s") : null,
                        started,
                        end));
    }

    private static String where(State state) {
        VmView vm = ((Vm) state).view(null);
        return vm.state() + " on " + vm.host() + ", " + vm.operation().state();
    }

    @Test
    void theTargetIsClaimedFirstAndRunsOnlyOnceTheSourceIsEmpty() {
        assertThat(((Vm) after(RUNNING, MIGRATE)).waitingShape().wants().notOn())
                .containsExactly("h");
        assertThat(orders(CLAIMED)).containsExactly("Check@h", "ReceiveVm@t");
        assertThat(orders(SENDING)).containsExactly("Operate@h");
        assertThat(orders(after(SENDING, DEPARTED))).containsExactly("CommitVm@t");
        assertThat(where(after(SENDING, DEPARTED))).isEqualTo("migrating on t, running");
        assertThat(where(after(SENDING, DEPARTED, ARRIVED))).isEqualTo("running on t, succeeded");
        assertThat(where(after(SENDING, ARRIVED, DEPARTED))).isEqualTo("running on t, succeeded");
    }

    @Test
    void localDisksAreNamedAsTheReason() {
        assertThat(running("").decide(MIGRATE, NOON).refusal().cause()).contains("is pinned to h", "'local'");
    }

    @Test
    void onceSendingOnlyTheSourceCanCallItOff() {
        assertThat(SENDING.alarm()).isNull();
        assertThat(after(SENDING, TARGET_EMPTY, new WorkloadCommand.HostLost(TARGET.grant(), true, "off")))
                .isEqualTo(SENDING);
        State failed = after(
                SENDING, new WorkloadCommand.Reported("h", new Report.Operated(SOURCE.attempt(), 1, "reset", NOON)));
        assertThat(where(failed)).isEqualTo("running on h, failed");
        assertThat(orders(failed)).containsExactly("Check@h", "Stop@t");
        assertThat(failed.decide(Given.offer(TARGET.grant()), NOON).mail())
                .as("the target's slot stays")
                .isEmpty();
        assertThat(orders(after(failed, TARGET_EMPTY))).containsExactly("Check@h");
    }

    @Test
    void whenTheSourceIsLostTheTargetIsAskedAndNeverToldToRun() {
        State doubtful = after(SENDING, new WorkloadCommand.HostLost(SOURCE.grant(), true, "off"));
        assertThat(orders(doubtful)).containsExactly("Check@t");
        assertThat(where(after(doubtful, ARRIVED))).isEqualTo("running on t, succeeded");
        assertThat(where(after(doubtful, TARGET_EMPTY))).isEqualTo("failed on t, failed");
    }

    @Test
    void aDeleteWaitsUntilItIsKnownWhereTheGuestIs() {
        State doomed = after(SENDING, new VmCommand.Delete());
        assertThat(orders(doomed)).containsExactly("Stop@h");
        assertThat(orders(after(doomed, DEPARTED))).containsExactly("DeleteVm@t");
    }

    @Test
    void findingATargetAndItsDoorEachHaveADeadline() {
        assertThat(((Vm) Given.atAlarm(after(RUNNING, MIGRATE)))
                        .view(null)
                        .operation()
                        .reason())
                .isEqualTo("no host could take it within 1m");
        assertThat(where(Given.atAlarm(CLAIMED))).isEqualTo("running on h, failed");
        assertThat(orders(Given.atAlarm(CLAIMED))).contains("Stop@t");
    }
}
