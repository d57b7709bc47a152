package dev.drover.server.scheduler;

import static dev.drover.server.Given.NOON;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.NoOtherHost;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlannerTest {
    private static final HostAttributes FOUR_CPUS =
            new HostAttributes(cpus(4), null, VmSupport.PLAIN, new TreeMap<>(), List.of(), null);

    private final Planner planner = new Planner();

    private static Resources cpus(int count) {
        return new Resources(new Cpus(1000L * count), 0, 0);
    }

    private static Ticket ticket(int job) {
        return new Ticket(Workload.job(Integer.toString(job)), 1);
    }

    private static HostCapacity capacity(String host, long revision, int free) {
        return new HostCapacity(
                host, revision, HostCapacity.Availability.OPEN, 0, 0, List.of(), FOUR_CPUS, List.of(), cpus(free));
    }

    private List<String> tell(SchedulerCommand command) {
        return proposals(Planning.hear(planner, command, 0));
    }

    private List<String> demand(int job, int cpus) {
        return tell(new SchedulerCommand.Demand(ticket(job), Given.shape(Workload.Kind.JOB, cpus(cpus)), NOON, 0));
    }

    private static List<String> proposals(List<Mail> mail) {
        return mail.stream()
                .map(sent -> ((LedgerCommand.Propose) sent.command())
                                .ticket()
                                .workload()
                                .id() + "@" + sent.to().id())
                .toList();
    }

    @Test
    void proposesAllThatFitsAtOnceOldestFirstAndSpreadsIt() {
        tell(new SchedulerCommand.CapacityChanged(capacity("a", 1, 2)));
        tell(new SchedulerCommand.CapacityChanged(capacity("b", 1, 1)));
        List.of(11, 9, 10, 8).forEach(job -> assertThat(demand(job, 1)).isEmpty());
        assertThat(proposals(Planning.begin(planner, 0))).containsExactly("8@a", "9@a", "10@b");
    }

    @Test
    void whatFitsNowhereHoldsUpNothing() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("a", 1, 2)));
        assertThat(demand(1, 3)).isEmpty();
        assertThat(demand(2, 1)).containsExactly("2@a");
        assertThat(planner.explain(Workload.job("99"), Given.shape(Workload.Kind.JOB, cpus(3)), 0)
                        .summary())
                .isEqualTo("waiting for 3 CPUs to come free");
        assertThat(planner.explain(Workload.job("99"), Given.shape(Workload.Kind.JOB, cpus(5)), 0)
                        .summary())
                .isEqualTo("no host is big enough for 5 CPUs");
        assertThat(planner.explain(Workload.job("99"), Given.shape(Workload.Kind.VM, cpus(1)), 0)
                        .summary())
                .startsWith("no host runs VMs");
    }

    @Test
    void roomGoesToTheOldestThatFitsAcrossShapes() {
        Planning.begin(planner, 0);
        int job = 0;
        for (int cpus : new int[] {4, 2, 1, 2, 1, 1}) {
            demand(++job, cpus);
        }
        assertThat(tell(new SchedulerCommand.CapacityChanged(capacity("a", 1, 3))))
                .containsExactly("2@a", "3@a");
        assertThat(tell(new SchedulerCommand.CapacityChanged(capacity("b", 1, 2))))
                .containsExactly("4@b");
    }

    @Test
    void aRefusalSendsTheWorkElsewhere() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("a", 1, 4)));
        tell(new SchedulerCommand.CapacityChanged(capacity("b", 1, 1)));
        assertThat(demand(1, 1)).containsExactly("1@a");
        assertThat(tell(new SchedulerCommand.Answer(ticket(1), false, capacity("a", 2, 0))))
                .containsExactly("1@b");
    }

    @Test
    void aProposalThatComesToNothingIsMadeAgain() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("a", 1, 1)));
        demand(1, 1);
        assertThat(planner.expire(9_999)).isEmpty();
        assertThat(proposals(planner.expire(10_000))).containsExactly("1@a");
    }

    @Test
    void aHostThatRefusedAShapeIsProbedWithOneWorkloadUntilItTakesOneOrItsTermsChange() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("h", 1, 4)));
        demand(1, 1);
        Grant grant = Given.grant(Workload.job("1"), 1, 1);
        SchedulerCommand refused = new SchedulerCommand.Refused(grant, "START is false");
        assertThat(tell(refused)).isEmpty();
        assertThat(planner.explain(Workload.job("99"), grant.shape(), 0).summary())
                .isEqualTo("h will not start it, as START is false");
        assertThat(demand(2, 1)).isEmpty();
        assertThat(demand(3, 1)).isEmpty();
        assertThat(proposals(planner.expire(10_000))).containsExactly("1@h");
        Planning.hear(planner, refused, 10_000);
        assertThat(planner.expire(29_000)).isEmpty();
        assertThat(proposals(planner.expire(30_000))).containsExactly("1@h");
        assertThat(tell(new SchedulerCommand.Withdraw(ticket(1)))).containsExactly("2@h", "3@h");

        tell(new SchedulerCommand.Refused(Given.grant(Workload.job("2"), 1, 2), "START is false"));
        assertThat(tell(new SchedulerCommand.CapacityChanged(new HostCapacity(
                        "h", 2, HostCapacity.Availability.OPEN, 1, 0, List.of(), FOUR_CPUS, List.of(), cpus(4)))))
                .containsExactly("2@h");
    }

    @Test
    void onlyAsManyHostsAreWokenAsTheWaitingWorkNeeds() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("up", 1, 1)));
        for (String host : List.of("a", "b", "c")) {
            tell(new SchedulerCommand.CapacityChanged(new HostCapacity(
                    host, 1, HostCapacity.Availability.ASLEEP, 0, 0, List.of(), FOUR_CPUS, List.of(), cpus(4))));
        }
        demand(1, 1);
        demand(2, 5);
        assertThat(planner.wakeUp(0)).isEmpty();

        IntStream.rangeClosed(3, 7).forEach(job -> demand(job, 1));
        assertThat(planner.wakeUp(0)).extracting(mail -> mail.to().id()).containsExactly("a", "b");
        tell(new SchedulerCommand.CapacityChanged(new HostCapacity(
                "c", 2, HostCapacity.Availability.WAKING, 0, 0, List.of(), FOUR_CPUS, List.of(), cpus(4))));
        assertThat(planner.wakeUp(0)).extracting(mail -> mail.to().id()).containsExactly("a");
        tell(new SchedulerCommand.PauseChanged(true, 1));
        assertThat(planner.wakeUp(0)).isEmpty();
    }

    @Test
    void oldNewsChangesNothing() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("a", 5, 0)));
        demand(1, 1);
        assertThat(tell(new SchedulerCommand.CapacityChanged(capacity("a", 4, 4))))
                .isEmpty();
        tell(new SchedulerCommand.PauseChanged(true, 3));
        tell(new SchedulerCommand.PauseChanged(false, 2));
        assertThat(tell(new SchedulerCommand.CapacityChanged(capacity("a", 6, 4))))
                .isEmpty();
        assertThat(planner.view()).isEqualTo(new SchedulerView(true, 1, 0));
        assertThat(tell(new SchedulerCommand.PauseChanged(false, 4))).containsExactly("1@a");
    }

    @Test
    void theSwitchAnswersEveryCommandInEveryState() {
        Map<String, Command> commands =
                Map.of("pause", new SchedulerPause.Set(true), "resume", new SchedulerPause.Set(false));
        Given.table(
                Map.of(
                        "running",
                        SchedulerPause.UNTOUCHED,
                        "paused",
                        Given.after(SchedulerPause.UNTOUCHED, new SchedulerPause.Set(true))),
                commands,
                """
                -      running paused
                pause  paused  .
                resume .       running
                """);
    }

    @Test
    void aJobThatOneHostCouldNotStartWaitsHalfAnHourForAnotherToComeBack() {
        Planning.begin(planner, 0);
        tell(new SchedulerCommand.CapacityChanged(capacity("a", 1, 2)));
        tell(new SchedulerCommand.CapacityChanged(new HostCapacity(
                "b", 1, HostCapacity.Availability.CLOSED, 0, 0, List.of(), FOUR_CPUS, List.of(), cpus(4))));
        assertThat(tell(new SchedulerCommand.Demand(
                        ticket(1), PlacementRequest.ofJob(Given.jobSpec(""), new Payer("ann"), List.of("a")), NOON, 0)))
                .isEmpty();
        assertThat(planner.expire(29 * 60_000)).isEmpty();
        assertThat(planner.expire(30 * 60_000))
                .containsExactly(new Mail(Address.of(Workload.job("1")), new NoOtherHost(ticket(1))));
    }
}
