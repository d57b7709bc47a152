package dev.drover.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CheckerTest {
    private static final String IN_TURN = "+ once 1 h,- once 1 h,+ again 2 h,- again 2 h";

    private final Told told = new Told();
    private final List<JsonNode> jobs = new ArrayList<>();
    private final List<JsonNode> slots = new ArrayList<>();
    private final List<JsonNode> hosts = new ArrayList<>();

    @BeforeEach
    void twoJobsSucceeded() {
        for (String name : List.of("once", "again")) {
            told.submitted().put(name, new Errand(name, 3, 0, 0, name.equals("again")));
            told.acknowledged().put(name, name);
            jobs.add(job(name, "succeeded"));
        }
    }

    private static JsonNode job(String name, String state) {
        return Api.parse(Api.write(
                Map.of("id", name, "spec", Map.of("name", name), "state", state, "exitCode", 0, "attempt", 2)));
    }

    private List<String> findings(String marks) {
        return new Checker(
                        told, Stream.of(marks.split(",", -1)).map(Mark::parse).toList(), jobs, slots, hosts)
                .findings();
    }

    private void assertFinds(String marks, String words) {
        assertThat(findings(marks)).singleElement().asString().contains(words);
    }

    @Test
    void onlyARerunnableJobMayRunAgainAndOnlyOnceAnAttempt() {
        assertThat(findings(IN_TURN + ",+ again 3 h,- again 3 h")).isEmpty();
        assertFinds(IN_TURN + ",+ again 3 h,+ again 4 g", "more than its attempts");
        assertFinds(IN_TURN + ",+ once 3 g", "once ran 2 times");
    }

    @Test
    void cpusAreCountedForEachHost() {
        assertThat(findings("+ once 1 h,+ again 2 g")).isEmpty();
        assertFinds("+ once 1 h,+ again 2 h", "h was overcommitted");
    }

    @Test
    void eachAcknowledgedJobIsListedOnce() {
        jobs.add(job("once", "succeeded"));
        assertFinds(IN_TURN, "under one key");
        jobs.removeIf(job -> job.get("id").asText().equals("once"));
        assertFinds(IN_TURN, "is lost");
    }

    @Test
    void aJobEndsAsItsMarksAndItsClientSay() {
        assertFinds("+ once 1 h", "again did not end");
        told.cancelled().add("once");
        assertFinds(IN_TURN, "once did not end");
        jobs.set(0, job("once", "cancelled"));
        assertFinds(IN_TURN, "once did not end");
        told.cancelAsked().add("once");
        assertThat(findings(IN_TURN)).isEmpty();
    }

    @Test
    void nothingIsHeldAtTheEnd() {
        slots.add(Api.parse("{\"workload\": \"job 1\"}"));
        assertFinds(IN_TURN, "slot is not free");
        slots.clear();
        hosts.add(Api.parse("{\"allocated\": {\"cpus\": 1}}"));
        assertFinds(IN_TURN, "ledger is not empty");
    }
}
