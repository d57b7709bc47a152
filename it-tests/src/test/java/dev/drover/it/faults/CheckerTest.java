package dev.drover.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.it.rig.Api;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Plants each kind of fault in the evidence of a run. Times are seconds, and every job is job 1 on host h unless it says otherwise. */
class CheckerTest {
    private final Told told = new Told();
    private final Faults faults = new Faults();
    private final List<Run> runs = new ArrayList<>();
    private final List<Qemus.Seen> qemus = new ArrayList<>();
    private final List<JsonNode> jobs = new ArrayList<>();
    private final Map<String, String> outputs = new HashMap<>();
    private final List<JsonNode> vms = new ArrayList<>();
    private final List<JsonNode> slots = new ArrayList<>();
    private final List<JsonNode> hosts = new ArrayList<>();

    private static Instant at(int second) {
        return Instant.ofEpochSecond(second);
    }

    private static Span span(int from, int to) {
        return new Span(at(from), at(to));
    }

    private void submitted(String id, Errand errand) {
        told.errands().put(errand.name(), errand);
        told.submits().put(errand.name(), new Told.Call(span(1, 2), id));
    }

    /** Lists it, with these further fields as names and values. */
    private ObjectNode listed(String id, String name, String state, Object... fields) {
        Map<String, Object> job = new HashMap<>(Map.of(
                "id",
                id,
                "spec",
                Map.of("name", name),
                "state",
                state,
                "host",
                "h",
                "exitCode",
                0,
                "attempt",
                1,
                "submittedAt",
                at(1).toString(),
                "finishedAt",
                at(900).toString()));
        for (int i = 0; i < fields.length; i += 2) {
            job.put((String) fields[i], fields[i + 1]);
        }
        ObjectNode node = (ObjectNode) Api.parse(Api.write(job));
        jobs.add(node);
        return node;
    }

    private ObjectNode job(Work work, String state, Object... fields) {
        submitted("1", new Errand("e", work, 0));
        return listed("1", "e", state, fields);
    }

    private void finished(int from, int to) {
        finished("e", "1", from, to);
    }

    private void finished(String name, String job, int from, int to) {
        runs.add(new Run(name, job, from, "h", at(from), false, at(to), true));
    }

    private void checkpointed(int from, int to) {
        runs.add(new Run("e", "1", from, "h", at(from), false, at(to), false));
    }

    private void shutDown(String host, int second) {
        faults.shutdowns().add(new Faults.Shutdown(host, span(second, second + 5)));
    }

    /** Each finding has its words, in this order, and there is no other. */
    private void assertFinds(String... words) {
        List<String> findings =
                new Checker(new Evidence(told, faults, runs, qemus, jobs, outputs, vms, slots, hosts)).findings();
        assertThat(findings)
                .zipSatisfy(
                        List.of(words), (finding, some) -> assertThat(finding).contains(some));
    }

    private void assertFindsNothing() {
        assertFinds();
    }

    @Test
    void marksAreReadAsRuns() {
        Stream<String> marks = Stream.of(
                "started e 1.2 7 net 10.0",
                "overlapped e 1.2 8 net 11.0",
                "checkpointed e 1.2 7 net 12.0",
                "started f 2 9 net 13.0",
                "finished f 2 9 net 14.5");
        assertThat(Run.read(marks, namespace -> "h"))
                .containsExactly(
                        new Run("e", "1.2", 7, "h", at(10), false, at(12), false),
                        new Run("e", "1.2", 8, "h", at(11), true, null, false),
                        new Run("f", "2", 9, "h", at(13), false, at(14).plusMillis(500), true));
    }

    @Test
    void aPlainJobRunsOnceWhateverHappens() {
        job(Work.PLAIN, "succeeded", "attempt", 2);
        shutDown("h", 15);
        checkpointed(10, 15);
        finished(30, 40);
        assertFinds("e ran 2 times, and is not rerunnable");
    }

    @Test
    void aJobThatIsRerunnableByHandMayOverlapButRunsOnceAnAttempt() {
        job(Work.RERUNNABLE, "succeeded", "attempt", 2);
        checkpointed(10, 100);
        runs.add(new Run("e", "1", 2, "h", at(80), true, at(90), true));
        assertFindsNothing();
        finished(200, 210);
        assertFinds("more than its attempts");
    }

    @ParameterizedTest
    @EnumSource(names = {"SLURM", "PBS", "RETRIED"})
    void anyOtherRunsAgainOnlyAfterItsHostsShutdownAndNeverOverlaps(Work work) {
        job(work, "succeeded", "attempt", 2);
        finished(10, 20);
        finished(100, 110);
        shutDown("other", 15);
        assertFinds("no interruption or retry explains");
        shutDown("h", 15);
        assertFindsNothing();
        runs.set(1, new Run("e", "1", 2, "h", at(18), true, at(30), true));
        assertFinds("e had two copies at once");
    }

    @Test
    void aFailureUsesEachRetryAndNoMore() {
        submitted("1", new Errand("e", Work.RETRIED, 1, 0, 2, false, null));
        ObjectNode job = listed("1", "e", "failed", "exitCode", 2, "attempt", 2);
        finished(10, 11);
        finished(20, 21);
        assertFinds("failed with retries left");
        job.put("attempt", 4);
        finished(30, 31);
        assertFindsNothing();
        finished(40, 41);
        assertFinds("no interruption or retry explains");
    }

    @Test
    void aCheckpointIsNeverASuccess() {
        ObjectNode job = job(Work.PLAIN, "succeeded");
        shutDown("h", 15);
        checkpointed(10, 15);
        assertFinds("e succeeded, and did not finish");
        job.put("state", "failed").put("reason", "exited with status 0");
        assertFinds("not by its own exit status");
        job.put("reason", "interrupted: its host shut down");
        assertFindsNothing();
        faults.shutdowns().clear();
        assertFinds("stopped with no cancel or shutdown", "its host was not shut down");
    }

    @ParameterizedTest
    @EnumSource(names = {"RERUNNABLE", "HTCONDOR", "RETRIED"})
    void anInterruptedJobIsQueuedAgainIfItMayBe(Work work) {
        job(work, "failed", "reason", "lost: its supervisor was killed");
        shutDown("h", 15);
        checkpointed(10, 15);
        assertFinds("not queued again");
    }

    @Test
    void aResultNeedsARunAndItsExitStatus() {
        ObjectNode job = job(Work.PLAIN, "succeeded");
        assertFinds("did not finish");
        finished(10, 11);
        assertFindsNothing();
        submitted("1", new Errand("e", Work.PLAIN, 1, 0, 1, false, null));
        assertFinds("did not exit 0");
        job.put("state", "running");
        assertFinds("never ended");
    }

    @Test
    void aDependantWaitsForEveryMemberAndAnArrayEndsAsTheyDo() {
        ObjectNode array = job(Work.ARRAY, "succeeded", "counts", Map.of());
        for (int index = 1; index <= 3; index++) {
            listed("1." + index, "e", "succeeded");
            finished("e", "1." + index, 10 * index, 10 * index + 5);
        }
        submitted("2", new Errand("child", Work.DEPENDANT, 0).after("e"));
        ObjectNode child = listed("2", "child", "succeeded");
        finished("child", "2", 36, 37);
        assertFindsNothing();
        runs.remove(3);
        finished("child", "2", 32, 33);
        assertFinds("child started though e had not succeeded");

        runs.remove(3);
        child.put("state", "cancelled");
        assertFinds("child was cancelled, and nobody asked");
        array.put("state", "failed");
        assertFinds("e did not end as its members did");
    }

    @Test
    void outputsComeBack() {
        job(Work.TRANSFER, "succeeded");
        finished(10, 11);
        outputs.put("1", "result of other\n");
        assertFinds("its output did not come back");
        outputs.put("1", "result of e\n");
        assertFindsNothing();
    }

    @Test
    void cpusAreCountedForEachHost() {
        for (String name : List.of("1", "2")) {
            submitted(name, new Errand(name, Work.PLAIN, 3, 0, 0, false, null));
        }
        listed("1", "1", "succeeded");
        ObjectNode second = listed("2", "2", "succeeded", "host", "g");
        finished("1", "1", 10, 20);
        runs.add(new Run("2", "2", 2, "g", at(15), false, at(25), true));
        assertFindsNothing();
        second.put("host", "h");
        runs.set(1, new Run("2", "2", 2, "h", at(15), false, at(25), true));
        assertFinds("h was overcommitted");
    }

    @Test
    void eachAcknowledgedJobIsListedOnceUnlessARewindCameOverIt() {
        job(Work.PLAIN, "cancelled");
        told.cancels().put("e", new Told.Call(span(3, 4), "1"));
        listed("2", "e", "cancelled");
        assertFinds("under one key");
        jobs.clear();
        finished(10, 11);
        faults.rewinds().add(span(3, 20));
        assertFinds("is lost", "which is not listed");
        faults.rewinds().add(span(2, 20));
        assertFindsNothing();
    }

    @Test
    void aRewindExcusesNoSecondRunNoStopAndNoIdGivenTwice() {
        submitted("1", new Errand("e", Work.SLURM, 0));
        faults.rewinds().add(span(0, 20));
        checkpointed(10, 30);
        assertFinds("stopped with no cancel or shutdown");
        runs.clear();
        finished(10, 11);
        submitted("1", new Errand("later", Work.PLAIN, 0));
        assertFinds("the id of job 1 was given to each of [e, later]");
        told.submits().remove("later");
        finished(40, 41);
        assertFinds("e ran 2 times");
    }

    @Test
    void aCancelHoldsUnlessARewindCameOverIt() {
        ObjectNode job = job(Work.PLAIN, "cancelled");
        finished(10, 11);
        assertFinds("nobody asked");
        told.cancels().put("e", new Told.Call(span(5, 6), "1"));
        assertFindsNothing();
        job.put("state", "succeeded");
        assertFinds("its client was told so");
        faults.rewinds().add(span(4, 20));
        assertFindsNothing();
        runs.clear();
        checkpointed(4, 6);
        assertFinds("did not finish");
    }

    @Test
    void onlyARewindExcusesNotFoundAndNothingAnInternalError() {
        told.refusals().add(new Told.Refusal("404", span(1, 2)));
        told.refusals().add(new Told.Refusal("500", null));
        assertFinds("404", "500");
        faults.rewinds().add(span(0, 20));
        assertFinds("500");
    }

    @Test
    void aVmHasOneQemuAtATimeAndNoneOnceDeleted() {
        told.creates().put("v", new Told.Call(span(1, 2), "1"));
        assertFinds("v was acknowledged as VM 1, and is lost");
        ObjectNode vm = (ObjectNode) Api.parse("{\"id\": \"1\", \"spec\": {\"name\": \"v\"}, \"state\": \"stopping\"}");
        vms.add(vm);
        assertFinds("v could not be deleted");
        vm.put("state", "deleted");
        told.deleted().put("v", new Told.Call(span(50, 51), "1"));
        qemus.add(new Qemus.Seen("1", 7, "h", span(10, 20)));
        qemus.add(new Qemus.Seen("1", 8, "g", span(21, 50)));
        assertFindsNothing();
        qemus.set(1, new Qemus.Seen("1", 8, "g", span(20, 52)));
        assertFinds("VM 1 had two QEMUs at once", "VM 1 was deleted, and left a QEMU");
    }

    @Test
    void nothingIsHeldAtTheEnd() {
        slots.add(Api.parse("{\"workload\": \"job 1\"}"));
        hosts.add(Api.parse("{\"allocated\": {\"cpus\": 1}}"));
        assertFinds("slot is not free", "ledger is not empty");
    }
}
