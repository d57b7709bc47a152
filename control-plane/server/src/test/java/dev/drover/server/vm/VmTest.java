package dev.drover.server.vm;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.VmSpec;
import dev.drover.protocol.api.VmState;
import dev.drover.protocol.api.VmView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import dev.drover.server.journal.StoredForms;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class VmTest {
    private static final Grant GRANT = Given.grant(Workload.vm("1"), 1, 7);
    private static final Attempt ATTEMPT = new Placement(GRANT, 1).attempt();
    private static final VmSpec SPEC =
            new VmSpec(null, null, null, null, List.of(VmSpec.DiskSpec.of("a", null)), null).checked();
    private static final Command CREATE = new VmCommand.Create("1", SPEC, List.of(), "ann");
    private static final Command OFFER = Given.offer(GRANT);
    private static final Command STOP = new VmCommand.Stop(30);
    private static final Command DELETE = new VmCommand.Delete();
    private static final Command CLONED = report(NOON, null, null);
    private static final Command STARTED = report(NOON, NOON, null);
    private static final Command OFF = report(NOON, NOON, Report.VmEnd.of(NOON, false, "off"));
    private static final Command CRASHED = report(NOON, NOON, Report.VmEnd.of(NOON, true, "crashed"));
    private static final Command GONE = new WorkloadCommand.Reported("h", new Report.VmDeleted(ATTEMPT, NOON));
    private static final Command SUSPEND = Given.directive(GRANT, 1, Directive.Action.SUSPEND, 0);
    private static final Command VACATE = Given.directive(GRANT, 3, Directive.Action.EVICT, 10);
    private static final State PENDING = after(new Absent(), CREATE);
    private static final State RUNNING = after(PENDING, OFFER, STARTED);

    private static Command report(Instant cloned, Instant started, Report.VmEnd end) {
        return new WorkloadCommand.Reported("h", new Report.VmReport(ATTEMPT, NOON, cloned, started, end));
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, State> states = Map.of(
                "pending",
                PENDING,
                "preparing",
                after(PENDING, OFFER),
                "starting",
                after(PENDING, OFFER, CLONED),
                "running",
                RUNNING,
                "suspended",
                after(RUNNING, SUSPEND),
                "stopping",
                after(RUNNING, STOP),
                "deleting",
                after(RUNNING, DELETE),
                "stopped",
                after(RUNNING, OFF),
                "failed",
                after(RUNNING, CRASHED),
                "deleted",
                after(RUNNING, DELETE, GONE));
        Map<String, Command> commands = Map.ofEntries(
                entry("create", CREATE),
                entry("start", new VmCommand.Start()),
                entry("stop", STOP),
                entry("force", new VmCommand.Stop(0)),
                entry("delete", DELETE),
                entry("offer", OFFER),
                entry("suspend", SUSPEND),
                entry("continue", Given.directive(GRANT, 2, Directive.Action.RUN, 0)),
                entry("vacate", VACATE),
                entry("cloning", report(null, null, null)),
                entry("cloned", CLONED),
                entry("started", STARTED),
                entry("off", OFF),
                entry("crashed", CRASHED),
                entry("gone", GONE),
                entry("hostDown", new WorkloadCommand.HostLost(GRANT, false, "down")),
                entry("hostOff", new WorkloadCommand.HostLost(GRANT, true, "off")));
        Given.covers(commands, Set.of(), VmCommand.class, WorkloadCommand.class);
        Given.table(states, commands, """
                -        pending   preparing starting running   suspended stopping deleting stopped  failed   deleted
                create   .         .         .        .         .         .        .        .        .        .
                start    .         .         .        .         .         no       no       pending  pending  no
                stop     stopped   stopping  stopping stopping  stopping  .        .        .        .        no
                force    stopped   stopping  stopping stopping  stopping  =        .        .        .        no
                delete   deleted   stopping  stopping stopping  stopping  =        .        stopping stopping .
                offer    preparing .         .        .         .         .        .        .        .        .
                suspend  preparing =         =        suspended .         .        .        .        .        .
                continue preparing .         .        .         running   .        .        .        .        .
                vacate   stopping  stopping  stopping stopping  stopping  =        .        .        .        .
                cloning  .         =         .        .         .         .        .        .        .        .
                cloned   .         starting  .        .         .         .        .        .        .        .
                started  .         running   running  .         .         .        .        .        .        .
                off      .         stopped   stopped  stopped   stopped   stopped  =        .        .        .
                crashed  .         failed    failed   failed    failed    failed   =        .        .        .
                hostDown .         .         .        .         .         .        .        .        .        .
                hostOff  .         failed    failed   failed    failed    failed   =        .        .        .
                gone     .         .         .        .         .         .        deleted  .        .        .
                """);
    }

    @Test
    void oneLateReportYieldsEveryStepInOrder() {
        assertThat(after(PENDING, OFFER).decide(OFF, NOON).events().stream().map(StoredForms::typeOf))
                .containsExactly("cloneStarted", "cloneFinished", "started", "ended");
    }

    @Test
    void afterARestoreAVmThatIsFoundRunningIsTakenUp() {
        Attempt later = new Attempt(Workload.vm("1"), 2, 1, 9);
        State found = after(
                RUNNING,
                STOP,
                OFF,
                new WorkloadCommand.Reported("h", new Report.VmReport(later, null, null, NOON, null), true));
        assertThat(((Vm) found).view(null))
                .extracting(VmView::state, VmView::attempt)
                .containsExactly(VmState.RUNNING, 2);
    }

    @Test
    void aPreemptedVmSaysSoOnceStopped() {
        assertThat(after(RUNNING, VACATE, OFF).summary().reason()).isEqualTo("preempted: because");
    }

    @Test
    void aRestartGoesToItsDisksAndNeverClonesAfresh() {
        Vm again = (Vm) after(RUNNING, OFF, new VmCommand.Start());
        assertThat(again.shape().host()).isEqualTo("h");
        State placed = after(again, Given.offer(Given.grant(Workload.vm("1"), 2, 9)));
        Order.StartVm order = (Order.StartVm)
                ((LinkCommand.Deliver) placed.debts().get(0).mail().command()).order();
        assertThat(order.cloned()).isTrue();
        assertThat(order.attempt().number()).isEqualTo(2);
    }

    @Test
    void aDeletedVmHoldsItsSlotUntilTheHostSaysThatItIsGone() {
        assertThat(RUNNING.decide(DELETE, NOON).mail()).doesNotContain(GRANT.giveBack());
        assertThat(after(RUNNING, DELETE).decide(OFFER, NOON).mail()).isEmpty();
        assertThat(after(RUNNING, DELETE).decide(GONE, NOON).mail()).contains(GRANT.giveBack());
    }
}
