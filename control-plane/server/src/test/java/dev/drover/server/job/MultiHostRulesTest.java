package dev.drover.server.job;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static dev.drover.server.Given.orders;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class MultiHostRulesTest {
    private static final JobSpec SPEC = Given.jobSpec(",\"nodes\":3");
    private static final State TWO_OF_THREE =
            after(new Absent(), new JobCommand.Submit("1", SPEC, new Payer("ann")), offer("b"), offer("c"));
    private static final State PLACED = after(TWO_OF_THREE, offer("a"));
    private static final State RUNNING = after(PLACED, report("b", null), report("c", null), report("a", null));
    private static final Report.JobEnd STOPPED = new Report.JobEnd(NOON, 143, 15, null, null, true, null);

    private static Grant grant(String host) {
        return new Grant(host, 1, 1, new Ticket(Workload.job("1"), 1), PlacementRequest.ofJob(SPEC, new Payer("ann")));
    }

    private static Command offer(String host) {
        return Given.offer(grant(host));
    }

    private static Command report(String host, Report.JobEnd end) {
        return new WorkloadCommand.Reported(
                host, new Report.JobReport(new Placement(grant(host), 1).attempt(), NOON, end));
    }

    @Test
    void nothingStartsUntilItHasEveryHostAndItsProgramStartsLast() {
        assertThat(orders(TWO_OF_THREE)).isEmpty();
        assertThat(orders(PLACED)).containsExactly("StartJob@b", "StartJob@c");
        assertThat(orders(after(PLACED, report("b", null), report("c", null))))
                .containsExactly("StartJob@a", "Check@b", "Check@c");
        assertThat(((Job) RUNNING).view(null, null).hosts()).containsExactly("a", "b", "c");
    }

    @Test
    void whatWasGatheredIsGivenBackAtItsDeadlineOrOnAHold() {
        for (Command command : List.of(new Command.Alarm(), new JobCommand.Hold(), new JobCommand.Cancel())) {
            assertThat(TWO_OF_THREE.decide(command, TWO_OF_THREE.alarm()).mail())
                    .contains(grant("b").giveBack(), grant("c").giveBack());
        }
    }

    @Test
    void itsOtherSlotsAreHeldUntilTheyAreEmpty() {
        State done = after(RUNNING, report("a", new Report.JobEnd(NOON, 0, null, null, null, false, null)));
        assertThat(done.summary().status()).isEqualTo("succeeded");
        assertThat(orders(done)).containsExactly("Stop@b", "Stop@c");
        assertThat(done.decide(offer("b"), NOON).mail()).isEmpty();
        assertThat(after(done, report("b", STOPPED), report("c", STOPPED)).pending())
                .isEmpty();
    }

    @Test
    void toLoseAnyHostEndsItOnAll() {
        Command lost = new WorkloadCommand.HostLost(grant("b"), false, "down");
        State withoutB = after(RUNNING, lost, report("a", STOPPED), lost);
        State withoutA = after(RUNNING, new WorkloadCommand.HostLost(grant("a"), false, "a is down"));
        assertThat(List.of(withoutB, withoutA))
                .extracting(job -> job.summary().status() + ": " + job.summary().reason())
                .containsExactly("failed: one of its hosts, b, is lost", "failed: lost: a is down");
        assertThat(orders(withoutA)).containsExactly("Stop@b", "Stop@c");
        assertThat(orders(withoutB))
                .as("a lost host kills it on its return, and meanwhile counts toward no quota")
                .containsExactly("Stop@c");
    }

    @Test
    void itRunsAgainOnlyOnceEveryHostIsKnownToBeEmpty() {
        JobSpec spec = Given.jobSpec(",\"nodes\":2,\"rerunnable\":true,\"rerunOnSilence\":false");
        Function<String, Grant> on =
                host -> new Grant(host, 1, 1, grant(host).ticket(), PlacementRequest.ofJob(spec, new Payer("ann")));
        State running = after(
                new Absent(),
                new JobCommand.Submit("1", spec, new Payer("ann")),
                Given.offer(on.apply("b")),
                Given.offer(on.apply("a")),
                report("b", null),
                report("a", null));
        for (List<String> hosts : List.of(List.of("a", "b"), List.of("b", "a"))) {
            Command silent = new WorkloadCommand.HostLost(on.apply(hosts.get(0)), false, "down");
            Job waiting = (Job) after(running, silent, report(hosts.get(1), STOPPED), silent);
            assertThat(waiting.isWaiting()).isFalse();
            assertThat(waiting.summary().reason()).endsWith("known to be gone from " + hosts.get(0));
            assertThat(List.of(
                            after(waiting, report(hosts.get(0), STOPPED)),
                            after(waiting, new WorkloadCommand.HostLost(on.apply(hosts.get(0)), true, "off"))))
                    .allMatch(job -> ((Job) job).isWaiting());
        }
    }

    @Test
    void sharesAreGatheredUntilTheyHoldEveryTaskAndTheFirstHostIsTheFirstByName() {
        JobSpec spec = Given.jobSpec(",\"tasks\":{\"count\":5}");
        BiFunction<String, Integer, Grant> share = (host, tasks) -> new Grant(
                host,
                1,
                1,
                grant(host).ticket(),
                PlacementRequest.ofJob(spec, new Payer("ann")).on(Resources.NONE, tasks));
        State some = after(
                new Absent(), new JobCommand.Submit("1", spec, new Payer("ann")), Given.offer(share.apply("n2", 4)));
        assertThat(some.decide(Given.offer(share.apply("n3", 2)), NOON).mail())
                .containsExactly(share.apply("n3", 2).giveBack());

        Job placed = (Job) after(some, Given.offer(share.apply("n10", 1)));
        assertThat(placed.view(null, null).shares())
                .extracting(each -> each.host() + "=" + each.resources().cpus())
                .containsExactly("n2=4", "n10=1");
        assertThat(orders(placed)).containsExactly("StartJob@n10");
    }
}
