package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.job.Tasks;
import dev.drover.server.Given;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Jobs whose tasks may be divided among hosts, and those that take whole hosts. */
class TasksTest {
    private static String tasks(int count, String more) {
        return ",\"tasks\":{\"count\":" + count + more + "}";
    }

    private static List<String> shares(Floor floor, Workload job) {
        return floor.runs.stream()
                .filter(run -> run.ticket().workload().equals(job))
                .map(run -> run.host() + "=" + run.shape().needs().cpus())
                .toList();
    }

    @Test
    void theyFillAsFewHostsAsHaveRoom() {
        Floor floor = new Floor(3, 16);
        floor.job("bo", ",\"cpus\":8,\"requirements\":\"number == 2\"", 100);
        floor.job("bo", ",\"cpus\":15,\"requirements\":\"number == 3\"", 100);

        assertThat(shares(floor, floor.job("ann", tasks(20, ""), 100))).containsExactly("h1=16", "h2=4");
        assertThat(shares(floor, floor.job("ann", tasks(3, "") + ",\"nodes\":2", 100)))
                .containsExactly("h2=2", "h3=1");
    }

    @Test
    void whatCanNeverFitSaysSo() {
        Floor floor = new Floor(3, 4);
        assertThat(floor.why(floor.job("ann", tasks(9, ",\"maxNodes\":2"), 1)))
                .contains("its 9 tasks of 1 CPU do not fit on 2");
    }

    @Test
    void theFirstInLineIsNotDelayedAndShortWorkFillsIn() {
        Floor floor = new Floor(2, 4);
        floor.job("bo", ",\"cpus\":3,\"walltimeSeconds\":1000", 1000);
        floor.job("bo", ",\"cpus\":3,\"walltimeSeconds\":2000", 2000);
        Workload wide = floor.job("bo", tasks(5, ""), 10);
        Workload brief = floor.job("bo", ",\"walltimeSeconds\":100", 100);
        Workload endless = floor.job("bo", "", 5000);
        floor.pass(3000);

        assertThat(Stream.of(brief, wide, endless).map(floor::startOf)).containsExactly(0L, 1000L, 1010L);
    }

    @Test
    void anExclusiveJobWaitsForAWholeHostAndKeepsIt() {
        Floor floor = new Floor(1, 4);
        floor.job("bo", "", 100);
        Workload alone = floor.job("ann", ",\"exclusive\":true", 100);
        Workload later = floor.job("cy", "", 100);
        floor.pass(500);

        assertThat(shares(floor, alone)).containsExactly("h1=4");
        assertThat(Stream.of(alone, later).map(floor::startOf)).containsExactly(100L, 200L);
    }

    @Test
    void wholeHostsCountTowardACapAndAreNotReservedBeyondIt() {
        Floor floor = new Floor(1, 4).queue("{\"name\":\"default\",\"maxCpusPerUser\":2}");
        Workload alone = floor.job("ann", ",\"exclusive\":true", 100);
        Workload other = floor.job("bo", "", 100);
        floor.pass(500);

        assertThat(Stream.of(alone, other).map(floor::startOf)).containsExactly(null, 0L);
    }

    @Test
    void aQueuesLimitsSpreadTheTasks() {
        QueueSpec queue = Json.read("{\"name\":\"q\",\"limits\":{\"cpus\":4,\"nodes\":3}}", QueueSpec.class);
        assertThat(queue.admit(Given.jobSpec(tasks(12, ""))).tasks()).isEqualTo(new Tasks(12, 3, 4, false, false));
        assertThatThrownBy(() -> queue.admit(Given.jobSpec(tasks(13, ""))))
                .hasMessageContaining("at most 4 tasks on each of 3 hosts");

        JobSpec alone = queue.admit(Given.jobSpec(",\"exclusive\":true,\"requirements\":\"a || b\""));
        assertThat(queue.admit(alone).requirements()).isEqualTo("(a || b) && TARGET.TotalCpus <= 4");
    }

    @Test
    void inAnyMixEveryJobGetsJustItsTasksAndNoneStarves() {
        for (int seed = 0; seed < 30; seed++) {
            Random random = new Random(seed);
            Floor floor = new Floor(4, 6);
            Map<Workload, Integer> counts = new HashMap<>();
            for (int i = 0; i < 40; i++) {
                int count = 1 + random.nextInt(12);
                int seconds = 1 + random.nextInt(300);
                String fields = tasks(count, random.nextBoolean() ? "" : ",\"maxNodes\":" + (2 + random.nextInt(2)))
                        + ",\"nodes\":" + (1 + random.nextInt(2)) + ",\"exclusive\":" + (random.nextInt(6) == 0)
                        + ",\"walltimeSeconds\":" + seconds;
                counts.put(floor.job("u" + random.nextInt(3), fields, seconds), count);
                floor.pass(random.nextInt(30));
            }
            floor.pass(20_000);

            assertThat(floor.runs.stream()
                            .collect(Collectors.toMap(
                                    run -> run.ticket().workload(),
                                    run -> run.shape().tasksHere(),
                                    Integer::sum)))
                    .as("seed %d", seed)
                    .isEqualTo(counts);
        }
    }
}
