package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code kill -9} in the middle of 500 jobs. The jobs' own marks are the truth that Drover's record is held to. */
class CrashIT {
    private static final int JOBS = 500;

    private static Site site;
    private static List<String> vms;
    private static List<Long> qemus;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        site.start("--cpus", "9");
        Guests.addImage(site, "base");
        vms = Guests.create(site, "base", 2, "0.5");
        vms.forEach(vm -> Guests.awaitBoots(site, vm, 1));
        qemus = site.qemus();
        assertThat(qemus).hasSize(2);
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"server", "agent", "postgres"})
    void everyAcknowledgedJobRunsExactlyOnce(String victim) throws IOException {
        crash(victim, marks -> {
            eventually().until(() -> ran(marks).size() >= 100);
            site.kill(victim);
            assertThat(ran(marks)).as("the kill came in the middle").hasSizeLessThan(JOBS);
            site.local("up").ok();
        });
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void alsoWhenEveryPartIsKilledAgainAndAgain(int seed) throws IOException {
        Random random = new Random(seed);
        crash("storm" + seed, marks -> {
            for (int round = 1; round <= 8; round++) {
                int due = round * 50 + random.nextInt(40);
                eventually()
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> ran(marks).size() >= due);
                List<String> parts = new ArrayList<>(List.of("server", "agent", "postgres"));
                Collections.shuffle(parts, random);
                parts.subList(0, 1 + random.nextInt(3)).forEach(site::kill);
                site.local("up").ok();
            }
        });
    }

    private void crash(String name, Consumer<Path> faults) throws IOException {
        Path marks = Files.createFile(site.scratch.resolve(name + ".marks"));
        String spec = Api.write(Map.of(
                "name",
                name,
                "command",
                List.of("sh", "-c", "echo $DROVER_JOB_ID >> " + marks + "; sleep 0.1; exit $((DROVER_JOB_ID % 5))")));
        ExecutorService clients = Executors.newFixedThreadPool(2);
        List<String> acknowledged;
        try {
            List<CompletableFuture<String>> submits = IntStream.range(0, JOBS)
                    .mapToObj(i -> CompletableFuture.supplyAsync(() -> submit(spec, name + i), clients))
                    .toList();
            faults.accept(marks);
            acknowledged = submits.stream().map(CompletableFuture::join).toList();
        } finally {
            clients.shutdownNow();
        }
        Api api = site.api();
        for (String id : acknowledged) {
            int status = Integer.parseInt(id) % 5;
            assertThat(api.awaitJob(id, status == 0 ? "succeeded" : "failed")
                            .path("exitCode")
                            .asInt(-1))
                    .as("the exit code of job %s", id)
                    .isEqualTo(status);
        }
        assertThat(ran(marks)).hasSize(JOBS).containsExactlyInAnyOrderElementsOf(acknowledged);
        assertThat(api.column("/v1/jobs?name=" + name, "id")).containsExactlyInAnyOrderElementsOf(acknowledged);
        assertThat(site.qemus()).isEqualTo(qemus);
        vms.forEach(vm -> Guests.awaitBoots(site, vm, 1));
        eventually()
                .untilAsserted(() -> assertThat(api.column("/v1/slots", "workload"))
                        .containsExactlyInAnyOrder("vm/" + vms.get(0), "vm/" + vms.get(1), ""));
    }

    /** Retries with its key, as a careful client does, and at a pace that keeps submits in flight during the fault. */
    private static String submit(String spec, String key) {
        HttpResponse<String> answer = eventually()
                .pollDelay(Duration.ofMillis(10))
                .ignoreException(UncheckedIOException.class)
                .until(
                        () -> site.api().send("POST", "/v1/jobs", spec, "Idempotency-Key", key),
                        response -> response.statusCode() != 503);
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(201);
        return Api.parse(answer.body()).get("id").asText();
    }

    private static List<String> ran(Path marks) {
        return Site.read(marks).lines().toList();
    }
}
