package dev.drover.it.faults;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionTimeoutException;

/** Users who submit and cancel, and remember what they were told. */
public final class Clients {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final long PAUSE_MILLIS = 250;

    public final Told told = new Told();

    private final Servers servers;
    private final Path marks;

    public Clients(Servers servers) throws IOException {
        this.servers = servers;
        marks = Files.createFile(servers.client.scratch.resolve("marks"));
    }

    /** Four jobs a second, which keep the hosts more than half full: a third rerunnable, and a fifth cancelled. */
    public void keepBusy(Random random, BooleanSupplier enough) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<?>> calls = new ArrayList<>();
        try {
            for (int i = 0; !enough.getAsBoolean(); i++) {
                Errand errand = new Errand(
                        "e" + i,
                        1 + random.nextInt(2),
                        200 + random.nextInt(2000),
                        random.nextInt(3),
                        random.nextInt(3) == 0);
                int server = random.nextInt(servers.all.size());
                int cancelAfterMillis = random.nextInt(5) == 0 ? random.nextInt(1000) : -1;
                calls.add(threads.submit(() -> {
                    if (submit(errand, server).isPresent() && cancelAfterMillis >= 0) {
                        Thread.sleep(cancelAfterMillis);
                        cancel(errand.name(), server + 1);
                    }
                    return null;
                }));
                Thread.sleep(PAUSE_MILLIS);
            }
            for (Future<?> call : calls) {
                call.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** Tries that server and then the next, under one key, and gives the job's id if either answered. */
    public Optional<String> submit(Errand errand, int server) {
        told.submitted().put(errand.name(), errand);
        String spec = Api.write(errand.spec(marks));
        Optional<String> id = post(server, "/v1/jobs", spec, "Idempotency-Key", errand.name())
                .or(() -> post(server + 1, "/v1/jobs", spec, "Idempotency-Key", errand.name()))
                .map(job -> job.get("id").asText());
        id.ifPresent(given -> told.acknowledged().put(errand.name(), given));
        return id;
    }

    private void cancel(String name, int server) {
        told.cancelAsked().add(name);
        post(server, "/v1/jobs/" + told.acknowledged().get(name) + "/cancel", "")
                .filter(job -> job.get("state").asText().matches("stopping|cancelled"))
                .ifPresent(job -> told.cancelled().add(name));
    }

    private Optional<JsonNode> post(int server, String path, String body, String... headers) {
        try {
            HttpResponse<String> answer = servers.all
                    .get(server % servers.all.size())
                    .api()
                    .within(PATIENCE)
                    .send("POST", path, body, headers);
            // A fault excuses "try again", and a job may end before its cancel. Nothing excuses a 404 or a 500.
            assertThat(answer.statusCode()).as("%s: %s", path, answer.body()).isIn(200, 201, 409, 429, 503);
            return answer.statusCode() < 300 ? Optional.of(Api.parse(answer.body())) : Optional.empty();
        } catch (UncheckedIOException e) {
            return Optional.empty();
        }
    }

    public List<Mark> marks() {
        return Site.read(marks).lines().map(Mark::parse).toList();
    }

    /** Waits for the cluster to come to rest, and gathers the evidence. If it never does, the checker says what is stuck. */
    public Checker checkerAtRest() {
        Api api = servers.all.get(0).api();
        try {
            eventually()
                    .atMost(Duration.ofMinutes(4))
                    .pollInterval(Duration.ofSeconds(1))
                    .ignoreExceptionsMatching(e -> e instanceof UncheckedIOException || e instanceof AssertionError)
                    .until(() -> {
                        servers.restartWhatExited();
                        return servers.all.stream().allMatch(Servers.Server::isReady)
                                && api.list("/v1/jobs?state=queued,starting,running,stopping")
                                        .isEmpty()
                                && api.column("/v1/slots", "workload").stream().allMatch(String::isEmpty)
                                && api.list("/v1/hosts").stream()
                                        .allMatch(host ->
                                                host.at("/allocated/cpus").asDouble() == 0);
                    });
        } catch (ConditionTimeoutException e) {
            System.out.println("The cluster did not come to rest");
        }
        return new Checker(
                told, marks(), api.list("/v1/jobs?limit=1000"), api.list("/v1/slots"), api.list("/v1/hosts"));
    }
}
