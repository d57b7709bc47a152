package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Three servers, three agents and the database are killed, frozen and restarted under constant submit and cancel. */
@Tag("full")
@Isolated
class FaultRunIT {
    private static final long SEED = Long.getLong("drover.seed", 1);
    private static final int FAULTS = Integer.getInteger("drover.faults", 10);
    private static final int CPUS_A_HOST = 4;

    private final Random random = new Random(SEED);
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final Set<String> cancelled = ConcurrentHashMap.newKeySet();
    private volatile boolean submitting = true;

    @Test
    void whatClientsWereToldIsWhatTheJobsDid() throws Exception {
        try (Servers servers = new Servers()) {
            servers.start(3, 3);
            Path marks = Files.createFile(servers.client.scratch.resolve("marks"));
            CompletableFuture<Void> user = CompletableFuture.runAsync(() -> submitAndCancel(servers, marks));
            try {
                for (int fault = 0; fault < FAULTS; fault++) {
                    strike(servers, fault % 5);
                    Thread.sleep(3000);
                    servers.restartWhatExited();
                }
            } finally {
                submitting = false;
            }
            user.join();

            Api api = servers.all.get(0).api();
            eventually().ignoreException(UncheckedIOException.class).untilAsserted(() -> {
                servers.restartWhatExited();
                assertThat(api.list("/v1/jobs?state=queued,starting,running,stopping"))
                        .isEmpty();
                assertThat(api.column("/v1/slots", "workload")).containsExactly("", "", "");
            });
            List<JsonNode> jobs = api.list("/v1/jobs");
            List<String> lines = Site.read(marks).lines().toList();
            System.out.println(acknowledged.size() + " jobs acknowledged and " + cancelled.size()
                    + " cancelled, through " + FAULTS + " faults");
            assertThat(acknowledged).hasSizeGreaterThan(FAULTS);
            check(jobs, lines);

            List<String> runTwice =
                    Stream.concat(lines.stream(), lines.stream()).toList();
            assertThatThrownBy(() -> check(jobs, runTwice)).hasMessageContaining("started twice");
            assertThatThrownBy(() -> check(
                            jobs.stream()
                                    .filter(job ->
                                            !acknowledged.contains(job.get("id").asText()))
                                    .toList(),
                            lines))
                    .hasMessageContaining("acknowledged");
        }
    }

    private void strike(Servers servers, int kind) throws IOException, InterruptedException {
        Site server = servers.all.get(random.nextInt(3)).site;
        Site agent = servers.agents.get(random.nextInt(3));
        switch (kind) {
            case 0 -> server.kill("server");
            case 1 -> agent.kill("agent");
            case 2 -> freeze(server, "server");
            case 3 -> freeze(agent, "agent");
            default -> servers.restartDatabase(() -> {});
        }
    }

    private void freeze(Site site, String part) throws InterruptedException {
        long pid = site.pid(part);
        site.signal("STOP", pid);
        try {
            Thread.sleep(2000 + random.nextInt(12_000));
        } finally {
            site.signal("CONT", pid);
        }
    }

    private void submitAndCancel(Servers servers, Path marks) {
        Random whim = new Random(SEED);
        String shell =
                "trap 'echo - $DROVER_JOB_ID >> %1$s' EXIT; trap 'exit 143' TERM; echo + $DROVER_JOB_ID >> %1$s; sleep 1; exit $((DROVER_JOB_ID %% 3))"
                        .formatted(marks);
        String spec = Api.write(Map.of("command", List.of("sh", "-c", shell)));
        ExecutorService clients = Executors.newFixedThreadPool(64);
        List<CompletableFuture<?>> calls = new ArrayList<>();
        eventually()
                .atMost(Duration.ofMinutes(FAULTS))
                .pollInterval(Duration.ofMillis(150))
                .until(() -> {
                    Api api = servers.all.get(whim.nextInt(3)).api();
                    boolean cancels = whim.nextInt(5) == 0;
                    // A call that fails promised nothing.
                    calls.add(CompletableFuture.runAsync(() -> submit(api, spec, cancels), clients)
                            .exceptionally(failure -> null));
                    return !submitting;
                });
        calls.forEach(CompletableFuture::join);
        clients.shutdown();
    }

    private void submit(Api api, String spec, boolean thenCancel) {
        HttpResponse<String> answer = api.send("POST", "/v1/jobs", spec);
        if (answer.statusCode() == 201) {
            String id = Api.parse(answer.body()).get("id").asText();
            acknowledged.add(id);
            if (thenCancel && api.send("POST", "/v1/jobs/" + id + "/cancel", "").statusCode() == 200) {
                cancelled.add(id);
            }
        }
    }

    private void check(List<JsonNode> listed, List<String> marks) {
        Map<String, JsonNode> jobs =
                listed.stream().collect(Collectors.toMap(job -> job.get("id").asText(), job -> job));
        assertThat(jobs.keySet()).as("every acknowledged job is listed").containsAll(acknowledged);
        Set<String> started = new HashSet<>();
        Map<String, Set<String>> running = new HashMap<>();
        for (String mark : marks) {
            String id = mark.substring(2);
            Set<String> onHost =
                    running.computeIfAbsent(jobs.get(id).get("host").asText(), host -> new HashSet<>());
            if (mark.startsWith("+")) {
                assertThat(started.add(id))
                        .as("job %s is not started twice", id)
                        .isTrue();
                onHost.add(id);
                assertThat(onHost).as("what runs at once on one host").hasSizeLessThanOrEqualTo(CPUS_A_HOST);
            } else {
                onHost.remove(id);
            }
        }
        jobs.forEach((id, job) -> {
            if (cancelled.contains(id)) {
                assertThat(job.get("state").asText()).as("%s", job).isEqualTo("cancelled");
            } else if (!job.get("state").asText().equals("cancelled")) {
                assertThat(started).as("%s", job).contains(id);
                assertThat(job.path("exitCode").asInt(-1)).as("%s", job).isEqualTo(Integer.parseInt(id) % 3);
            }
        });
    }
}
