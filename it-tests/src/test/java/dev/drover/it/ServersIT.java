package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Three servers and three hosts on a LAN. It runs alone: on a small machine, a starved server looks like a dead one. */
@Tag("full")
@Isolated
@SuppressWarnings("try") // An outage is only there to be closed.
class ServersIT {
    private static Servers servers;
    private static Path marks;

    private final List<String> acknowledged = new CopyOnWriteArrayList<>();
    private String longRunning;

    @BeforeAll
    static void start() throws IOException, InterruptedException {
        servers = Servers.onLan();
        servers.start(3, 3);
        marks = servers.client.scratch.resolve("marks");
    }

    @BeforeEach
    void startWorkThatMustSurvive() throws IOException {
        // So that one test's failure is not every later one's.
        servers.restartWhatExited();
        servers.all.forEach(Servers.Server::awaitReady);
        Files.writeString(marks, "");
        longRunning = api(0).submit("exec sleep 600");
        api(0).awaitJob(longRunning, "running");
    }

    @AfterEach
    void nothingWasLostOrRunTwiceAndNoHostWasCalledDown() throws SQLException {
        servers.all.forEach(Servers.Server::awaitReady);
        servers.awaitHostsUp();
        acknowledged.forEach(id -> api(0).awaitJob(id, "succeeded"));
        assertThat(Site.read(marks).lines().toList()).doesNotHaveDuplicates().containsAll(acknowledged);
        assertThat(api(1).awaitJob(longRunning, "running").get("attempt").asInt())
                .isEqualTo(1);
        api(2).post("/v1/jobs/" + longRunning + "/cancel");
        eventually().untilAsserted(() -> {
            assertThat(api(0).list("/v1/jobs?state=queued,starting,running,stopping"))
                    .isEmpty();
            assertThat(api(0).column("/v1/slots", "workload")).containsOnly("");
        });
        for (String host : List.of("h1", "h2", "h3")) {
            assertThat(api(0).column("/v1/hosts/" + host + "/events", "state").stream()
                            .skip(1))
                    .doesNotContain("down");
        }
        assertThat(servers.members()).isEqualTo(3);
    }

    @AfterAll
    static void stop() {
        servers.close();
    }

    private static Api api(int server) {
        return servers.all.get(server).api();
    }

    private static String shell() {
        return "echo $DROVER_JOB_ID >> " + marks;
    }

    @Test
    void serversStartedTogetherAreOneClusterAndEachServesAllOfIt() {
        for (int i = 0; i < 12; i++) {
            String id = api(i % 3).submit(shell() + "; echo " + i);
            acknowledged.add(id);
            assertThat(api((i + 1) % 3).column("/v1/jobs", "id")).contains(id);
            api((i + 2) % 3).awaitJob(id, "succeeded");
            assertThat(api((i + 1) % 3).text("/v1/jobs/" + id + "/logs")).isEqualTo(i + "\n");
        }
    }

    /** The oldest server has the scheduler, and killing each in turn makes each the oldest at some point. */
    @Test
    void newJobsStartAgainAfterAnyServerIsKilled() throws IOException, InterruptedException {
        for (int victim = 0; victim < 3; victim++) {
            servers.all.get(victim).kill();
            System.out.println("After kill -9 of server " + victim + ", jobs started again in "
                    + untilJobsRunAgain(api((victim + 1) % 3)).toMillis() + " ms");
            restart(victim);
        }
    }

    @Test
    void oneSurvivorCarriesOn() throws IOException, InterruptedException {
        servers.all.get(0).kill();
        servers.all.get(1).kill();
        untilJobsRunAgain(api(2));
        restart(0);
        restart(1);
    }

    @Test
    void aFrozenServerHangsNoListAndExitsWhenItThaws() throws IOException, InterruptedException {
        for (int victim = 0; victim < 3; victim++) {
            Servers.Server frozen = servers.all.get(victim);
            Api other = api((victim + 1) % 3);
            try (Lan.Outage outage = frozen.freeze()) {
                CompletableFuture<Void> lists = CompletableFuture.runAsync(() -> listUntilOneIsGone(other));
                untilJobsRunAgain(other);
                lists.join();
            }
            frozen.awaitExit();
            assertThat(Site.read(frozen.log)).contains("gone on without it");
            restart(victim);
        }
    }

    private static void listUntilOneIsGone(Api api) {
        eventually().until(() -> {
            List.of("jobs", "hosts", "slots", "vms").forEach(list -> api.get("/v1/" + list));
            return servers.members() == 2;
        });
    }

    @Test
    void workGoesOnWhileTheSchedulersServerIsCutFromTheDatabase() throws Exception {
        workGoesOnWithout("the database", victim -> victim.machine.cutFrom(List.of(servers.databaseMachine)));
    }

    @Test
    void workGoesOnWhileTheSchedulersServerIsCutFromItsPeers() throws Exception {
        workGoesOnWithout("its peers", victim -> victim.machine.cutFrom(victim.peers()));
    }

    @Test
    void workGoesOnWhileTheSchedulersServerIsCutFromEverything() throws Exception {
        workGoesOnWithout("everything", victim -> victim.machine.unplug());
    }

    private void workGoesOnWithout(String what, Function<Servers.Server, Lan.Outage> cut) throws Exception {
        Servers.Server victim = servers.oldest();
        int index = servers.all.indexOf(victim);
        Api other = api((index + 1) % 3);
        try (Lan.Outage outage = cut.apply(victim)) {
            System.out.println("With the scheduler's server cut from " + what + ", jobs started again in "
                    + untilJobsRunAgain(other).toMillis() + " ms");
            victim.awaitExit();
            // As systemd would. It must neither found a second cluster nor disturb the first.
            victim.start();
            eventually()
                    .until(() -> !victim.isRunning() || Site.read(victim.log).contains("Joining"));
            untilJobsRunAgain(other);
            assertThat(servers.members()).isEqualTo(2);
        }
        eventually().until(() -> {
            servers.restartWhatExited();
            return victim.isReady();
        });
    }

    @Test
    void whenTwoServersLoseOnlyEachOtherTheThirdCarriesOn() throws Exception {
        Servers.Server one = servers.all.get(0);
        Servers.Server two = servers.all.get(1);
        try (Lan.Outage outage = one.machine.cutFrom(List.of(two.machine))) {
            eventually().until(() -> !one.isRunning() || !two.isRunning());
            untilJobsRunAgain(api(2));
        }
        eventually().until(() -> {
            servers.restartWhatExited();
            return one.isReady() && two.isReady() && servers.members() == 3;
        });
        assertThat(Site.read(servers.all.get(2).log)).doesNotContain("gone on without it");
    }

    @Test
    void aRollingRestartFailsNoCommand() throws IOException {
        AtomicBoolean rolling = new AtomicBoolean(true);
        CompletableFuture<Void> user = CompletableFuture.runAsync(() -> {
            while (rolling.get()) {
                acknowledged.add(servers.client.create("job", "submit", "--wait", "--", "sh", "-c", shell()));
                servers.client.drover("job", "list").ok();
            }
        });
        try {
            for (int i = 0; i < 3; i++) {
                servers.all.get(i).signal("TERM");
                servers.all.get(i).awaitExit();
                assertThat(Site.read(servers.all.get(i).log))
                        .as("the log of a server that handed its actors over")
                        .doesNotContain("Coordinated shutdown phase");
                restart(i);
                assertThat(servers.all).allMatch(Servers.Server::isRunning);
            }
        } finally {
            rolling.set(false);
        }
        user.join();
        assertThat(acknowledged).hasSizeGreaterThan(3);
    }

    @Test
    void whileTheDatabaseIsAwayWritesAreRefusedAndThenAllResumes() throws IOException, InterruptedException {
        servers.restartDatabase(() -> assertThat(api(1).send("POST", "/v1/jobs", "{\"command\":[\"true\"]}")
                        .statusCode())
                .isEqualTo(503));
        untilJobsRunAgain(api(1));
    }

    @Test
    void aLongOutageOfAllServersIsNotHeldAgainstTheHosts() throws IOException, InterruptedException {
        servers.all.forEach(server -> server.kill());
        Thread.sleep(70_000);
        for (Servers.Server server : servers.all) {
            server.start();
        }
        untilJobsRunAgain(api(0));
    }

    private static void restart(int server) throws IOException {
        servers.all.get(server).start();
        servers.all.get(server).awaitReady();
        servers.awaitHostsUp();
    }

    /**
     * Submits four jobs a second, and gives the time until five in a row have run. One alone proves little, since it
     * may have touched no actor of the server that is gone.
     */
    private Duration untilJobsRunAgain(Api api) throws InterruptedException {
        Instant start = Instant.now();
        String spec = Api.write(Map.of("command", List.of("sh", "-c", shell())));
        List<CompletableFuture<String>> tries = new ArrayList<>();
        ExecutorService clients = Executors.newCachedThreadPool();
        try {
            eventually().pollInterval(Duration.ofMillis(250)).until(() -> {
                tries.add(CompletableFuture.supplyAsync(() -> api.send("POST", "/v1/jobs", spec), clients)
                        .handle((answer, failure) -> accepted(answer)));
                Set<String> ran = Set.copyOf(Site.read(marks).lines().toList());
                return tries.stream()
                        .map(attempt -> ran.contains(attempt.getNow("")) ? "y" : "n")
                        .collect(Collectors.joining())
                        .contains("yyyyy");
            });
            return Duration.between(start, Instant.now());
        } finally {
            clients.shutdown();
            assertThat(clients.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
        }
    }

    private String accepted(HttpResponse<String> answer) {
        if (answer == null || answer.statusCode() != 201) {
            return "";
        }
        String id = Api.parse(answer.body()).get("id").asText();
        acknowledged.add(id);
        return id;
    }
}
