package dev.drover.server.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What can be asked of a job once it has a slot, and what it asks of the pools. */
class RunningJobTest {
    private static final JobSpec SPEC =
            Given.jobSpec(",\"walltimeSeconds\":60,\"rerunnable\":true,\"pools\":{\"matlab\":2}");
    private static final Workload WORK = Workload.job("1");
    private static final Grant GRANT =
            new Grant("h", 1, 7, new Ticket(WORK, 1), PlacementRequest.ofJob(SPEC, new Payer("ann")));
    private static final State PLACED =
            Given.after(new Absent(), new JobCommand.Submit("1", SPEC, new Payer("ann")), Given.offer(GRANT));
    private static final State RUNNING = Given.after(PLACED, new PoolCommand.Held(WORK, 1), report(false, null));

    private static Command report(Boolean suspended, Long walltimeSerial) {
        return new WorkloadCommand.Reported(
                "h",
                new Report.JobReport(
                        new Placement(GRANT, 1).attempt(), Given.NOON, null, suspended, null, null, walltimeSerial));
    }

    private static Command walltime(long seconds, String by) {
        return new JobCommand.Alter(
                Given.read("{'walltimeSeconds':" + seconds + "}", JobChange.class),
                Given.admission(SchedulingRules.UNTOUCHED, by));
    }

    private static List<String> owed(State state) {
        return Given.names(state.pending().stream()
                .filter(message -> message.sent() != PendingMessage.Sent.WHEN_WOKEN)
                .map(PendingMessage::mail));
    }

    @Test
    void itStartsOnlyOnceThePoolsHaveGrantedThisAttemptAndKeepsThatWhileItsHostIsSilent() {
        assertThat(owed(Given.after(PLACED, new PoolCommand.Held(WORK, 0)))).containsExactly("Take");
        assertThat(owed(Given.after(PLACED, new PoolCommand.Held(WORK, 1)))).containsExactly("StartJob");
        assertThat(owed(Given.after(RUNNING, new WorkloadCommand.HostLost(GRANT, false, "down"))))
                .isEmpty();

        State lost = Given.after(RUNNING, new WorkloadCommand.HostLost(GRANT, true, "off"));
        assertThat(owed(lost)).containsExactly("Demand", "GiveBack");
        assertThat(Given.names(lost.decide(new PoolCommand.Held(WORK, 1), Given.NOON).mail().stream()))
                .containsExactly("GiveBack");
    }

    @Test
    void aNewWalltimeGoesToItsHostsLedgerAndItsAgentAndOnlyAnOperatorMayRaiseIt() {
        assertThat(RUNNING.decide(walltime(61, "ann"), Given.NOON).refusal().cause())
                .contains("Only an operator");
        State changed = Given.after(RUNNING, walltime(30, "ann"), walltime(600, "root"), report(false, 1L));
        assertThat((Job) changed)
                .extracting(Job::startedAt, job -> job.spec().walltimeSeconds())
                .containsExactly(Given.NOON, 600L);
        assertThat(owed(changed)).containsExactly("Extend", "SetWalltime");
        assertThat(owed(Given.after(changed, report(false, 2L)))).containsExactly("Extend");
        assertThat(Given.after(PLACED, report(null, null))
                        .decide(walltime(600, "root"), Given.NOON)
                        .refusal()
                        .cause())
                .contains("before its host was upgraded");
    }

    @Test
    void itsHostsLedgerLearnsThatASuspensionHasPutItsEndOff() {
        State frozen =
                Given.after(RUNNING, new JobCommand.Suspend(true), report(true, null), new JobCommand.Suspend(false));
        Job resumed = (Job)
                frozen.decide(report(false, null), Given.NOON.plusSeconds(100)).applyTo(frozen);
        assertThat(resumed.view(null, null).suspendedSeconds()).isEqualTo(100);
        assertThat(resumed.pending())
                .map(message -> message.mail().command())
                .contains(new LedgerCommand.Extend(1, 7, 100, 160));
    }

    @Test
    void itGoesOnOnlyWhenNeitherAnOperatorNorItsPolicyWantsItSuspended() {
        State frozen = Given.after(RUNNING, new JobCommand.Suspend(true), report(true, null));
        assertThat(frozen.summary())
                .extracting(Summary::status, Summary::reason)
                .containsExactly("suspended", "on an operator's request");
        assertThat(owed(Given.after(
                        frozen,
                        Given.directive(GRANT, 1, Directive.Action.SUSPEND, 0),
                        Given.directive(GRANT, 2, Directive.Action.RUN, 0))))
                .isEmpty();
        assertThat(owed(Given.after(
                        frozen, Given.directive(GRANT, 1, Directive.Action.SUSPEND, 0), new JobCommand.Suspend(false))))
                .isEmpty();
        assertThat(owed(Given.after(frozen, new JobCommand.Suspend(false)))).containsExactly("Suspend");
    }
}
