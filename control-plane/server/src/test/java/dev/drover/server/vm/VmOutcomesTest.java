package dev.drover.server.vm;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A VM records what its host saw, and no more. */
class VmOutcomesTest {
    private static final Grant GRANT = Given.grant(Workload.vm("1"), 1, 7);
    private static final Attempt ATTEMPT = new Placement(GRANT, 1).attempt();
    private static final Command HOST_OFF = new WorkloadCommand.HostLost(GRANT, true, "off");
    private static final Report.VmEnd INTERRUPTED = Report.VmEnd.of(NOON, false, Report.JobEnd.interruption("down"));
    private static final State RUNNING = after(placed("never"), seen(false));

    private static State placed(String restart) {
        return after(new Absent(), Given.createVm("1", ",\"restart\":\"" + restart + "\""), Given.offer(GRANT));
    }

    private static Command report(Instant cloned, Instant started, Report.VmEnd end, Boolean paused) {
        return new WorkloadCommand.Reported(
                "h", new Report.VmReport(ATTEMPT, NOON, cloned, null, null, started, end, paused, null, null));
    }

    private static Command seen(Boolean paused) {
        return report(NOON, NOON, null, paused);
    }

    private static Command operated(long number, String failure) {
        return new WorkloadCommand.Reported("h", new Report.Operated(ATTEMPT, number, failure, NOON));
    }

    private static String shown(State vm) {
        return vm.summary().status() + ": " + vm.summary().reason();
    }

    @Test
    void aPolicysSuspensionIsShownOnceItIsSeen() {
        State asked = after(RUNNING, Given.directive(GRANT, 1, Directive.Action.SUSPEND, 0));
        assertThat(shown(after(asked, seen(false)))).isEqualTo("running: being suspended: because");
        assertThat(shown(after(asked, seen(true)))).isEqualTo("suspended: because");
        State released = after(asked, seen(true), Given.directive(GRANT, 2, Directive.Action.RUN, 0));
        assertThat(shown(after(released, seen(null)))).isEqualTo("suspended: being resumed");
        assertThat(shown(after(released, seen(false)))).isEqualTo("running: null");
    }

    @Test
    void withNoObservationItFoldsAsItWasAsked() {
        assertThat(shown(after(placed("never"), seen(null), new VmCommand.Pause(true))))
                .isEqualTo("suspended: on request");
    }

    @ParameterizedTest
    @CsvSource({"never, false", "on-failure, true", "always, true"})
    void anInterruptedGuestRestartsUnderAnyPolicy(String restart, boolean again) {
        assertThat(after(placed(restart), report(NOON, NOON, INTERRUPTED, null)).alarm() != null)
                .isEqualTo(again);
    }

    @Test
    void oneThatNeverRanIsPlacedAgainAndIsPinnedOnlyByDisksThatAreLeft() {
        State cloned = after(placed("never"), report(NOON, null, null, null));
        assertThat(((Vm) after(cloned, report(null, null, INTERRUPTED, null)))
                        .waitingShape()
                        .host())
                .isNull();
        assertThat(((Vm) after(cloned, report(NOON, null, INTERRUPTED, null)))
                        .waitingShape()
                        .host())
                .isEqualTo("h");
        assertThat(after(cloned, new VmCommand.Stop(0), report(NOON, null, INTERRUPTED, null))
                        .summary()
                        .status())
                .isEqualTo("stopped");
    }

    @Test
    void aSnapshotInDoubtIsUnlistedAndRemovedByTheNextBootAlone() {
        Vm lost = (Vm) after(
                RUNNING,
                new VmCommand.Operate(VmOperation.TakeSnapshot.BY_NAME, "a"),
                operated(1, null),
                new VmCommand.Operate(VmOperation.DeleteSnapshot.BY_NAME, "a"),
                HOST_OFF);
        assertThat(lost.snapshots()).isEmpty();

        Grant next = Given.grant(Workload.vm("1"), 2, 9);
        State placed = after(lost, new VmCommand.Start(), Given.offer(next));
        Order.StartVm order = (Order.StartVm)
                ((LinkCommand.Deliver) placed.pending().get(0).mail().command()).order();
        assertThat(order.discarded()).containsExactly(1L);
        Vm booted = (Vm) after(
                placed,
                new WorkloadCommand.Reported(
                        "h", new Report.VmReport(order.attempt(), null, null, null, null, NOON, null)));
        assertThat(booted.latest().disks().discarded()).isNull();
    }

    @Test
    void aSavedDiskThatBecameAnImageHasSucceededWhateverItsHostSays() {
        Vm saving = (Vm) after(
                RUNNING,
                report(NOON, NOON, Report.VmEnd.of(NOON, false, "off"), null),
                new VmCommand.Operate(new VmOperation.SaveDisk(0), "copy"));
        Command added = saving.imageAdded(1, NOON);
        assertThat(List.of(
                        after(saving, added, operated(1, "no answer")), after(saving, operated(1, "no answer"), added)))
                .allSatisfy(vm ->
                        assertThat(((Vm) vm).view(null).operation().state()).isEqualTo("succeeded"));
    }
}
