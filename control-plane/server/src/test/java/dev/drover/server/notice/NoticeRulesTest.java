package dev.drover.server.notice;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.HostFactsBuilder;
import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostCommand;
import dev.drover.server.host.HostEvent;
import dev.drover.server.job.ArrayEvent;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobBuilder;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.JobEvent;
import dev.drover.server.job.MemberCommand;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.vm.VmEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NoticeRulesTest {
    private static final String ALL = "\"begin\",\"end\",\"requeue\"";
    private static final Grant JOB = Given.grant(Workload.job("1"), 1, 1);
    private static final Grant VM = Given.grant(Workload.vm("1"), 1, 1);

    private State state = new Absent();

    /** What these commands lead to, event by event as the catalog sees them. */
    private List<String> told(Command... commands) {
        List<String> told = new ArrayList<>();
        for (Command command : commands) {
            Decision decision = state.decide(command, NOON);
            assertThat(decision.refusal()).isNull();
            told.addAll(told(decision.events().toArray(Event[]::new)));
        }
        return told;
    }

    private List<String> told(Event... events) {
        return Stream.of(events)
                .flatMap(event -> becoming(state.evolve(event)).stream())
                .toList();
    }

    private List<String> becoming(State next) {
        State before = state;
        state = next;
        return NoticeRules.events(before, next);
    }

    private static String asking(String events) {
        return events == null ? "" : ",\"notices\":{\"events\":[" + events + "]}";
    }

    private void submit(String id, String fields) {
        state = new Absent();
        assertThat(told(new JobCommand.Submit(id, Given.jobSpec(fields), new Payer("ann"))))
                .isEmpty();
    }

    private static Command job(Integer exitCode) {
        return new WorkloadCommand.Reported(
                "h",
                new Report.JobReport(
                        new Placement(JOB, 1).attempt(),
                        NOON,
                        exitCode == null ? null : new Report.JobEnd(NOON, exitCode, null, null, null, false, null)));
    }

    private static Command vm(Report.VmEnd end) {
        return new WorkloadCommand.Reported(
                "h", new Report.VmReport(new Placement(VM, 1).attempt(), NOON, NOON, null, null, NOON, end));
    }

    private static Command connect(HostFacts facts) {
        return new HostCommand.Connect("h", "c", new ToServer.Hello(1, "a", null, null, facts, false, null), 0);
    }

    private List<String> run(String events, int exitCode) {
        submit("1", asking(events));
        return told(Given.offer(JOB), job(exitCode));
    }

    @Test
    void aJobsOwnerHearsWhatTheyAskedFor() {
        assertThat(run(ALL, 0)).containsExactly("begin", "end");
        assertThat(run("\"end\"", 3)).containsExactly("fail");
        assertThat(run("\"fail\"", 3)).containsExactly("fail");
        assertThat(run("\"fail\"", 0)).isEmpty();
        assertThat(run(null, 3)).isEmpty();
    }

    @Test
    void aRequestThatTheApiWouldRefuseIsPassedOver() {
        told(new JobCommand.Submit(
                "1", Json.read("{\"command\":[\"true\"],\"notices\":{}}", JobSpec.class), new Payer("ann")));
        assertThat(told(new JobCommand.Cancel())).isEmpty();
    }

    @Test
    void aRetryIsARequeueAndNoFailure() {
        submit("1", asking(ALL) + ",\"retries\":1");
        assertThat(told(Given.offer(JOB), job(3))).containsExactly("begin", "requeue");
    }

    @Test
    void suspensionsHoldsAndFailedLaunchesAreNotTold() {
        submit("1", asking(ALL));
        assertThat(told(Given.offer(JOB), job(null))).containsExactly("begin");
        assertThat(told(new JobEvent.Suspended(Directive.NONE, NOON), new JobEvent.Continued(Directive.NONE, NOON)))
                .isEmpty();
        submit("1", asking(ALL));
        told(Given.offer(JOB));
        assertThat(told(new JobEvent.LaunchFailed("its prologue failed", NOON))).isEmpty();
        assertThat(told(new JobCommand.Hold(), new JobCommand.Release(), new JobCommand.Cancel()))
                .containsExactly("end");
    }

    @Test
    void workThatIsRunAgainIsToldOfAgain() {
        run(ALL, 3);
        assertThat(becoming(JobBuilder.builder((Job) state)
                        .state(JobState.QUEUED)
                        .outcome(null)
                        .build()))
                .containsExactly("requeue");

        submit("1", asking(ALL) + ",\"array\":{\"indices\":\"1-2\"}");
        told(new ArrayEvent.Started(NOON), new ArrayEvent.Ended(JobState.FAILED, NOON));
        assertThat(told(new ArrayEvent.Started(NOON), new ArrayEvent.Ended(JobState.SUCCEEDED, NOON)))
                .containsExactly("requeue", "begin", "end");
    }

    @Test
    void anArraySpeaksForItsMembers() {
        submit("1", asking(ALL) + ",\"array\":{\"indices\":\"1-2\"}");
        assertThat(told(
                        new ArrayEvent.MemberEnrolled(1, NOON),
                        new ArrayEvent.Started(NOON),
                        new ArrayEvent.MemberEnrolled(2, NOON)))
                .containsExactly("begin");
        assertThat(told(new MemberCommand.MemberIs(1, JobState.FAILED, null))).isEmpty();
        assertThat(told(new MemberCommand.MemberIs(2, JobState.SUCCEEDED, null)))
                .containsExactly("fail");
        assertThat(MailText.body(Notice.of("fail", state, NOON, null), true))
                .startsWith("Array 1 failed.")
                .contains("1 succeeded, 1 failed");

        submit("1.1", asking(ALL));
        assertThat(told(new JobCommand.Cancel())).isEmpty();
    }

    @Test
    void aVmEndsOnceAndEveryFailureIsTold() {
        assertThat(told(
                        Given.createVm("1", asking(ALL)),
                        Given.offer(VM),
                        vm(null),
                        vm(Report.VmEnd.of(NOON, false, "off"))))
                .containsExactly("begin", "end");
        assertThat(told(new VmEvent.DeleteRequested(NOON), new VmEvent.Deleted(NOON)))
                .isEmpty();

        state = new Absent();
        assertThat(told(Given.createVm("1", ""), Given.offer(VM), vm(Report.VmEnd.of(NOON, true, "crashed"))))
                .containsExactly("fail");
        assertThat(new Mailer(
                                new Mailer.Smtp("localhost", 25, Mailer.Tls.OFF, null, null),
                                "example.org",
                                "drover",
                                List.of("ops"))
                        .recipients(state, "fail"))
                .containsExactly("ops@example.org");
    }

    @Test
    void aHostFailsOnceWhenItGoesDownUnasked() {
        Event down = new HostEvent.StateChanged(HostState.DOWN, "its agent's connection closed", NOON, NOON);
        assertThat(told(connect(Given.facts(2, true)))).isEmpty();
        assertThat(told(new HostEvent.StateChanged(HostState.SUSPECT, null, NOON, NOON)))
                .isEmpty();
        assertThat(told(down, down, new HostEvent.DeclaredOff("ann", NOON))).containsExactly("fail");
        told(connect(Given.facts(2, true)));
        assertThat(told(new HostEvent.FellAsleep(NOON), new HostEvent.ShutDown(9, NOON)))
                .isEmpty();
    }

    @Test
    void aHostFailsOnceWhileItsHealthCheckDoes() {
        Function<String, Command> checked = fault -> connect(HostFactsBuilder.builder(Given.facts(2, true))
                .healthFault(fault)
                .build());
        assertThat(told(checked.apply(null), checked.apply("disk 95% full"), checked.apply("disk 96% full")))
                .containsExactly("fail");
        assertThat(told(checked.apply(null), checked.apply("no mount"))).containsExactly("fail");
    }

    @Test
    void aHostFailsOnceHoweverOftenItIsSetAsideForItsLaunches() {
        state = after(
                state,
                connect(Given.facts(2, true)),
                new Policies.Adopt(1, new TreeMap<>(), "default", Policy.DEDICATED));
        List<String> told = new ArrayList<>();
        for (int launch = 0; launch < 6; launch++) {
            told(new LedgerCommand.Propose(
                    new Ticket(Workload.job("1"), 1), Given.shape(Workload.Kind.JOB, Given.ONE_CPU)));
            told.addAll(told(new LedgerCommand.Reclaim(
                    1, ((Host) state).ledger().lastClaim(), new Launch("its prologue failed"))));
            if (state.alarm() != null) {
                assertThat(told).containsExactly("fail");
                assertThat(becoming(Given.atAlarm(state))).isEmpty();
            }
        }
        assertThat(told).containsExactly("fail");
    }
}
