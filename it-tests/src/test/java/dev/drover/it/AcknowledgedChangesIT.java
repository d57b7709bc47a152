package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What was answered with a success holds, whatever else is asked at the same time or changes afterwards. */
class AcknowledgedChangesIT {
    private static Site site;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        site = new Site().start("--libvirt", "off");
        api = site.api();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    private static void together(Runnable... requests) {
        Stream.of(requests)
                .map(request -> CompletableFuture.runAsync(request, task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void twoAltersOfDifferentFieldsBothHold() {
        String job = "/v1/jobs/" + api.submit("true", "held", true);
        for (int round = 1; round <= 40; round++) {
            int number = round;
            together(
                    () -> api.post(job + "/alter", Map.of("name", "name" + number)),
                    () -> api.post(job + "/alter", Map.of("walltimeSeconds", 60 * number)));

            JsonNode spec = api.get(job).get("spec");
            assertThat(spec.path("name").asText() + " "
                            + spec.path("walltimeSeconds").asInt())
                    .isEqualTo("name" + number + " " + 60 * number);
        }
    }

    @Test
    void twoChangesOfAQueueBothHold() {
        site.drover("queue", "create", "shared").ok();
        for (int round = 1; round <= 3; round++) {
            String number = Integer.toString(round);
            together(
                    () -> site.drover("queue", "set", "shared", "--priority", number)
                            .ok(),
                    () -> site.drover("queue", "set", "shared", "--max-cpus", number)
                            .ok());

            JsonNode queue = api.get("/v1/queues/shared").get("spec");
            assertThat(List.of(
                            queue.path("priority").asInt(),
                            queue.at("/limits/cpus").asInt()))
                    .containsOnly(round);
        }
    }

    @Test
    void aRepeatedCreateIsNotJudgedByLimitsThatChangedMeanwhile() {
        site.drover("queue", "create", "tight", "--max-cpus", "2").ok();
        String[] submit = {
            "job", "submit", "--idempotency-key", "limit", "--queue", "tight", "--cpus", "2", "--hold", "--", "true"
        };
        String first = site.create(submit);
        site.drover("queue", "set", "tight", "--max-cpus", "1").ok();

        assertThat(site.create(submit)).isEqualTo(first);
    }

    @Test
    void aRepeatedCreateWithARelativeTimeIsTheSameRequest() throws InterruptedException {
        String first = site.create("job", "submit", "--idempotency-key", "later", "--not-before", "1h", "--", "true");
        Thread.sleep(1100);

        assertThat(site.create("job", "submit", "--idempotency-key", "later", "--not-before", "1h", "--", "true"))
                .isEqualTo(first);
        assertThat(site.drover("job", "submit", "--idempotency-key", "later", "--not-before", "2h", "--", "true")
                        .err())
                .contains("different request");
    }
}
