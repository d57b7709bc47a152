package dev.drover.server.job;

import static dev.drover.server.Given.NOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DependenciesTest {
    private final Map<Address, State> actors = new HashMap<>();

    /** Delivers it, all that follows from it, and every debt between jobs, until nothing changes. */
    private void tell(Address to, Command command) {
        Deque<Mail> post = new ArrayDeque<>(List.of(new Mail(to, command)));
        while (!post.isEmpty()) {
            Mail mail = post.remove();
            State before = actors.getOrDefault(mail.to(), new Absent());
            Decision decision = before.decide(mail.command(), NOON);
            State after = decision.applyTo(before);
            actors.put(mail.to(), after);
            Stream.concat(
                            decision.mail().stream(),
                            after.equals(before)
                                    ? Stream.empty()
                                    : after.pending().stream().map(PendingMessage::mail))
                    .filter(next -> next.command() instanceof Watch)
                    .forEach(post::add);
        }
    }

    private Address submit(String id, String fields) {
        Address address = fields.contains("array") ? Address.array(id) : Address.of(Workload.job(id));
        tell(address, new JobCommand.Submit(id, Given.jobSpec(fields), new Payer("ann")));
        return address;
    }

    private static String on(String type, String job) {
        return ",\"dependencies\":[{\"type\":\"" + type + "\",\"job\":\"" + job + "\"}]";
    }

    private String status(Address address) {
        State state = actors.get(address);
        return state.pending().isEmpty() ? state.summary().status().replace("queued", "waits") : "runs";
    }

    @Test
    void aJobTakesDependantsUpToItsLimitAndAnswersEachThatWasTaken() {
        Watchers nearlyFull = new Watchers(
                IntStream.range(1, 10_000).mapToObj(DependenciesTest::watcher).toList());
        nearlyFull.requireRoom("1", true);
        assertThatThrownBy(() -> nearlyFull.requireRoom("1", false)).hasMessageContaining("already has 9999 jobs");
        assertThat(nearlyFull.pending(Watch.Stage.SUCCEEDED)).hasSize(32);
        Watchers full = nearlyFull.with(watcher(10_000), true);
        assertThatThrownBy(() -> full.requireRoom("1", true))
                .hasMessageContaining("Job 1 already has 10000 jobs that wait");
        assertThat(full.add(watcher(10_001), Watch.Stage.WAITING, new JobEvent.Watched(watcher(10_001), true, NOON))
                        .mail())
                .hasSize(1);
    }

    @Test
    void aCancelledDependantGivesUpItsPlace() {
        Address first = submit("1", "");
        List<Address> dependants = List.of(
                submit("2", on("afterok", "1")), submit("3", on("afterok", "1") + ",\"array\":{\"indices\":\"1-2\"}"));
        assertThat(((Job) actors.get(first)).watchers().all()).hasSize(2);
        dependants.forEach(dependant -> tell(dependant, new JobCommand.Cancel()));
        assertThat(((Job) actors.get(first)).watchers().all()).isEmpty();
    }

    private static Watch.Watcher watcher(int number) {
        return new Watch.Watcher(Address.of(Workload.job("" + (number + 1))), "1", false);
    }

    @ParameterizedTest
    @CsvSource({
        "after, runs, runs, runs",
        "afterok, waits, runs, cancelled",
        "afternotok, waits, cancelled, runs",
        "afterany, waits, runs, runs"
    })
    void eachKindIsMetOrBrokenWhetherItWasSubmittedEarlyOrLate(
            String type, String onceStarted, String onSuccess, String onFailure) {
        for (int exitCode : new int[] {0, 1}) {
            actors.clear();
            Address first = submit("1", "");
            List<Address> early = List.of(
                    submit("2", on(type, "1")), submit("3", on(type, "1") + ",\"array\":{\"indices\":\"1-2\"}"));
            assertThat(early).extracting(this::status).containsOnly("waits");
            Grant grant = Given.grant(Workload.job("1"), 1, 1);
            Attempt attempt = new Placement(grant, 1).attempt();
            tell(first, Given.offer(grant));
            tell(first, new WorkloadCommand.Reported("h", new Report.JobReport(attempt, NOON, null)));
            assertThat(early).extracting(this::status).containsOnly(onceStarted);
            tell(
                    first,
                    new WorkloadCommand.Reported(
                            "h",
                            new Report.JobReport(
                                    attempt, NOON, new Report.JobEnd(NOON, exitCode, null, null, null, false, null))));
            assertThat(List.of(early.get(0), early.get(1), submit("4", on(type, "1"))))
                    .extracting(this::status)
                    .containsOnly(exitCode == 0 ? onSuccess : onFailure);
            assertThat(actors.get(first).pending()).as("once all have heard").isEmpty();
        }
    }

    @Test
    void aBrokenDependencyEndsTheWholeChainAndSaysWhy() {
        Address array = submit("1", ",\"array\":{\"indices\":\"1-9\"}");
        Address second = submit("2", on("afterok", "1"));
        Address third = submit("3", on("afterok", "2"));
        assertThat(actors.get(second).summary().reason()).isEqualTo("waiting for job 1 to succeed");
        tell(array, new JobCommand.Cancel());
        assertThat(actors.get(third).summary().reason())
                .isEqualTo("its dependency afterok:2 can never be met, as job 2 did not succeed");
        assertThat(actors.values()).allMatch(state -> state.pending().isEmpty());
    }

    private List<String> demands(Address array) {
        return actors.get(array).pending().stream()
                .map(message -> message.mail().command())
                .filter(SchedulerCommand.Demand.class::isInstance)
                .map(demand ->
                        ((SchedulerCommand.Demand) demand).ticket().workload().id())
                .toList();
    }

    /** Its array and its own actor both learn how it ended. */
    private void endMember(String array, int index, JobState state) {
        Address address = Address.array(array);
        Job member = ((JobArray) actors.get(address)).standIn(index);
        actors.put(
                Address.of(Workload.job(member.id())),
                member.evolve(new JobEvent.Ended(new Outcome(state, null, 0, null, null, NOON))));
        actors.put(address, actors.get(address).evolve(new ArrayEvent.MemberEnrolled(index, NOON)));
        tell(address, new MemberCommand.MemberIs(index, state, null));
    }

    @Test
    void aJobMayWaitForOneMember() {
        Address array = submit("1", ",\"array\":{\"indices\":\"1-3\"}");
        List<Address> waiting = List.of(
                submit("2", on("afterok", "1.1")),
                submit("3", on("afterok", "1.2")),
                submit("4", on("afterok", "1.3")));
        endMember("1", 1, JobState.SUCCEEDED);
        tell(array, new MemberCommand.CancelMember(2));

        assertThat(waiting).extracting(this::status).containsExactly("runs", "cancelled", "waits");
        assertThat(status(submit("5", on("afterok", "1.1")))).isEqualTo("runs");
        assertThat(((JobArray) actors.get(array)).watchers().all()).hasSize(1);
    }

    @Test
    void withAftercorrEachMemberWaitsForItsOwn() {
        submit("1", ",\"array\":{\"indices\":\"1-3\"}");
        Address second = submit("2", on("aftercorr", "1") + ",\"array\":{\"indices\":\"1-3\"}");
        assertThat(demands(second)).isEmpty();

        endMember("1", 2, JobState.SUCCEEDED);
        endMember("1", 1, JobState.FAILED);
        assertThat(demands(second)).containsExactly("2.2");
        assertThat(((JobArray) actors.get(second)).view(null).unplaced()).isEqualTo("2-3");
    }
}
