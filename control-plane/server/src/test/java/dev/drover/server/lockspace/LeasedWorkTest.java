package dev.drover.server.lockspace;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostCommand;
import dev.drover.server.job.JobCommand;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.scheduler.Planner;
import dev.drover.server.scheduler.Planning;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What leases mean to the scheduler, to a host and to the work itself. */
class LeasedWorkTest {
    private static final String EXCLUSIVE = ",\"leases\":[{\"lease\":\"san/db\"}]";
    private static final String SHARED = ",\"leases\":[{\"lease\":\"san/db\",\"shared\":true}]";
    private static final State JOINED = after(
            new Absent(),
            new HostCommand.Connect(
                    "h", "c", new ToServer.Hello(1, "a", null, null, Given.facts(8, true), false, null), 0),
            new Policies.Adopt(1, new TreeMap<>(), "default", Policy.DEDICATED),
            member(1, Membership.Standing.IN));
    private static final State HOLDING =
            after(JOINED, new LedgerCommand.Propose(ticket(1), shape(EXCLUSIVE + ",\"rerunnable\":true")));

    private final Planner planner = new Planner();

    private static Command member(long revision, Membership.Standing standing) {
        return new LedgerCommand.MemberOf("san", new Membership(revision, standing));
    }

    private static Ticket ticket(int job) {
        return new Ticket(Workload.job(Integer.toString(job)), 1);
    }

    private static PlacementRequest shape(String fields) {
        return PlacementRequest.ofJob(Given.jobSpec(fields), new Payer("ann"));
    }

    private List<Mail> tell(State host) {
        Planning.begin(planner, 0);
        return Planning.hear(planner, new SchedulerCommand.CapacityChanged(((Host) host).capacity()), 0);
    }

    private boolean proposes(int job, String fields) {
        return !Planning.hear(planner, new SchedulerCommand.Demand(ticket(job), shape(fields), NOON, 0), 0)
                .isEmpty();
    }

    private static List<WorkloadCommand.HostLost> losses(State host) {
        return host.pending().stream()
                .map(debt -> debt.mail().command())
                .filter(WorkloadCommand.HostLost.class::isInstance)
                .map(WorkloadCommand.HostLost.class::cast)
                .toList();
    }

    @Test
    void aSecondJobWaitsInTheQueueAndIsToldWhoHoldsTheLease() {
        tell(HOLDING);
        assertThat(proposes(2, SHARED)).isFalse();
        assertThat(planner.explain(Workload.job("99"), shape(SHARED), 0).summary())
                .isEqualTo("waiting for the lease san/db, which job/1 has on h");
        assertThat(tell(after(HOLDING, new LedgerCommand.Reclaim(1, 1, null)))).hasSize(1);
        assertThat(List.of(proposes(3, SHARED), proposes(4, EXCLUSIVE), proposes(5, "")))
                .containsExactly(true, false, true);
    }

    @Test
    void onlyAMemberIsGivenLeasedWork() {
        tell(after(JOINED, member(2, Membership.Standing.OUT), member(1, Membership.Standing.IN)));
        assertThat(proposes(1, EXCLUSIVE)).isFalse();
        assertThat(planner.explain(Workload.job("99"), shape(EXCLUSIVE), 0).summary())
                .isEqualTo("each host that could take it has not joined the lockspace san");
    }

    @Test
    void leasedWorkIsGivenUpOnTheDisksEvidenceAndNotForSilence() {
        State down = after(HOLDING, new HostCommand.ReportSilence(1, HostState.DOWN, null, NOON));
        Command forfeit = member(2, Membership.Standing.FORFEIT);
        State job = after(
                new Absent(),
                new JobCommand.Submit("1", Given.jobSpec(EXCLUSIVE + ",\"rerunnable\":true"), new Payer("ann")),
                Given.offer(losses(down).get(0).grant()));
        assertThat(after(job, losses(down).get(0))).isEqualTo(job);
        assertThat(after(job, losses(after(down, forfeit)).get(0)).summary().status())
                .isEqualTo("queued");
        assertThat(losses(after(HOLDING, forfeit)))
                .as("a host that is up speaks for itself")
                .isEmpty();
    }

    @Test
    void onlyALeasedVmOnASharedDatastoreRestartsByDefault() {
        Grant grant = Given.grant(Workload.vm("1"), 1, 1);
        assertThat(Stream.of(
                                EXCLUSIVE + ",\"datastore\":\"nfs\"",
                                EXCLUSIVE,
                                ",\"datastore\":\"nfs\"",
                                EXCLUSIVE + ",\"datastore\":\"nfs\",\"restart\":\"never\"")
                        .map(fields -> after(
                                                new Absent(),
                                                Given.createVm("1", fields),
                                                Given.offer(grant),
                                                new WorkloadCommand.HostLost(grant, true, "dead"))
                                        .alarm()
                                != null))
                .containsExactly(true, false, false, false);
    }
}
