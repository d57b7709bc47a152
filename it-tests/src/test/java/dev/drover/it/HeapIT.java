package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Whatever one user submits, the server lives on its heap and serves the others, also after a restart. Each case is of
 * a size that is more than the heap would hold. {@code -Ddrover.heapTimes=10} makes it ten times that, on 1 GiB.
 */
@Tag("full")
class HeapIT {
    private static final int TIMES = Integer.getInteger("drover.heapTimes", 1);

    @AutoClose
    private static Servers cluster;

    private static Api admin;
    private static Api bob;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        cluster = new Servers();
        cluster.serverJavaOptions = TIMES == 1 ? "-Xmx512m" : "-Xmx1g";
        cluster.start(2, 0);
        cluster.addHost("--libvirt", "off").start();
        cluster.awaitHostsUp();
        admin = cluster.all.get(0).api();
        admin.post("/v1/users", Map.of("name", "bob", "role", "user"));
        bob = admin.withToken(
                admin.post("/v1/tokens", Map.of("user", "bob")).get("token").asText());
    }

    @AfterEach
    void othersAreServedAlsoAfterARestart() throws IOException {
        assertOthersAreServed();
        for (Servers.Server server : cluster.all) {
            server.kill();
            server.start();
            server.awaitReady();
        }
        cluster.awaitHostsUp();
        assertOthersAreServed();
    }

    private static void assertOthersAreServed() {
        assertThat(cluster.all).allMatch(Servers.Server::isRunning);
        admin.awaitJob(admin.submit("true", "cpus", 0.1), "succeeded");
    }

    /** Each is taken, until a stated limit refuses the rest. */
    private static void submitAll(int count, IntFunction<Map<String, Object>> fields) {
        AtomicBoolean refused = new AtomicBoolean();
        IntStream.range(0, 8)
                .mapToObj(client -> CompletableFuture.runAsync(
                        () -> {
                            for (int i = client; i < count && !refused.get(); i += 8) {
                                Map<String, Object> spec = new HashMap<>(fields.apply(i));
                                spec.put("command", List.of("true"));
                                HttpResponse<String> answer = bob.send("POST", "/v1/jobs", Api.write(spec));
                                if (answer.statusCode() != 201) {
                                    assertThat(answer.body()).contains("bob may have at most");
                                    refused.set(true);
                                } else if (i % 2000 == 1000) {
                                    assertOthersAreServed();
                                }
                            }
                        },
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void deferredJobsWithLargeEnvironmentsAndUnreadListsOfThem() throws IOException {
        Map<String, Object> deferred =
                Map.of("notBefore", "2100-01-01T00:00:00Z", "env", Map.of("V", "v".repeat(100_000)));
        submitAll(4500 * TIMES, i -> deferred);

        List<Socket> unread = new ArrayList<>();
        try {
            for (int i = 0; i < 56 * TIMES; i++) {
                unread.add(bob.begin("GET /v1/jobs?limit=10000&order=newest", ""));
            }
            eventually()
                    .until(() -> unread.get(unread.size() - 1).getInputStream().available() > 0);
            assertThat(admin.list("/v1/jobs?owner=nobody")).isEmpty();
            assertOthersAreServed();
        } finally {
            for (Socket socket : unread) {
                socket.close();
            }
        }
    }

    @Test
    void aLargeJobThatIsAlteredAgainAndAgain() throws IOException {
        String job = admin.post("/v1/jobs", Map.of("script", "#".repeat(800_000), "held", true))
                .get("id")
                .asText();
        IntStream.rangeClosed(1, 120 * TIMES)
                .forEach(i -> admin.post("/v1/jobs/" + job + "/alter", Map.of("walltimeSeconds", i)));

        assertThat(eventually()
                        .pollDelay(Duration.ofSeconds(3))
                        .until(() -> admin.post("/v1/jobs/" + job + "/cancel"), cancelled -> true)
                        .at("/spec/walltimeSeconds")
                        .asInt())
                .as("once it has been passivated, and has recovered")
                .isEqualTo(120 * TIMES);
    }

    private static String longRequirements(int job, String comparison) {
        return "Cpus" + comparison + "-" + (job + 1) + "-1".repeat(2000);
    }

    @Test
    void waitingJobsWithLongAndDifferentRequirements() {
        submitAll(1700 * TIMES, i -> Map.of("requirements", longRequirements(i, " < ")));
    }

    @Test
    void aHostThatRunsManySuchJobsCanBeReadThroughEitherServer() {
        List<String> jobs = IntStream.range(0, 600)
                .mapToObj(i -> admin.submit("sleep 600", "cpus", 0.002, "requirements", longRequirements(i, " > ")))
                .toList();
        jobs.forEach(job -> admin.awaitJob(job, "running"));

        for (Servers.Server server : cluster.all) {
            assertThat(server.api().get("/v1/hosts/h1").at("/allocated/cpus").asDouble())
                    .isEqualTo(1.2);
        }
        jobs.forEach(job -> admin.post("/v1/jobs/" + job + "/cancel"));
    }
}
