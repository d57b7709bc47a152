package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The database goes back to an earlier copy of itself, as in a failover to a standby that was behind, and nobody is told. */
class RewindIT {
    private final Servers cluster = new Servers();
    private final Path scratch = cluster.client.scratch;
    private Api api;

    RewindIT() throws IOException, InterruptedException {}

    @AfterEach
    void down() {
        cluster.close();
    }

    private void start(int servers, int hosts) throws IOException {
        cluster.start(servers, hosts);
        api = cluster.all.get(0).api();
    }

    /** It notes each start, and ends with status 0 once the file of that name exists. */
    private String until(String gate, Object... fields) {
        return api.submit(
                "cd '" + scratch + "'; echo $DROVER_JOB_ID >> started; until [ -e " + gate + " ]; do sleep 0.2; done",
                fields);
    }

    private void open(String gate) throws IOException {
        Files.createFile(scratch.resolve(gate));
    }

    private static ConditionFactory patiently() {
        return eventually().atMost(Duration.ofMinutes(1)).ignoreExceptionsInstanceOf(UncheckedIOException.class);
    }

    private void awaitPause() {
        cluster.all.forEach(server -> patiently()
                .untilAsserted(() -> assertThat(
                                server.api().get("/v1/scheduler").get("paused").asBoolean())
                        .isTrue()));
    }

    private void resume() {
        patiently().untilAsserted(() -> api.post("/v1/scheduler/resume"));
    }

    private double allocated(String host) {
        return api.get("/v1/hosts/" + host).at("/allocated/cpus").asDouble();
    }

    @Test
    void nothingRunsTwiceNoIdIsReusedAndWhatWasRevokedStaysSo() throws IOException, InterruptedException {
        start(1, 1);
        api.post("/v1/users", Map.of("name", "ann", "role", "admin"));
        JsonNode leaked = api.post("/v1/tokens", Map.of("user", "ann"));
        String runningThen = until("early", "rerunnable", true);
        String heldThen = until("early", "held", true);
        String array = until("early", "held", true, "array", Map.of("indices", "1-3"));
        String stillRunning = until("late", "held", true);
        String cancelled = until("never", "rerunnable", true);
        Stream.of(runningThen, cancelled).forEach(job -> api.awaitJob(job, "running"));
        cluster.backUpDatabase();

        api.post("/v1/jobs/" + cancelled + "/cancel");
        api.awaitJob(cancelled, "cancelled");
        open("early");
        Stream.of(heldThen, array, stillRunning).forEach(job -> api.post("/v1/jobs/" + job + "/release"));
        Stream.of(runningThen, heldThen, array).forEach(job -> api.awaitJob(job, "succeeded"));
        String forgotten = until("late", "cpus", 2);
        Stream.of(stillRunning, forgotten).forEach(job -> api.awaitJob(job, "running"));
        cluster.client.drover("token", "revoke", leaked.get("id").asText()).ok();
        cluster.client.drover("user", "set-role", "ann", "viewer").ok();
        cluster.rewindDatabase();

        awaitPause();
        assertThat(api.withToken(leaked.get("token").asText())
                        .send("GET", "/v1/jobs", "")
                        .statusCode())
                .isEqualTo(401);
        assertThat(api.get("/v1/users/ann").get("role").asText()).isEqualTo("viewer");
        assertThat(api.text("/v1/doctor")).contains("because the database was restored or rewound");
        String fresh = until("early", "cpus", 2);
        assertThat(Long.parseLong(fresh)).isGreaterThan(Long.parseLong(forgotten));
        resume();
        Stream.of(runningThen, heldThen, array).forEach(job -> api.awaitJob(job, "succeeded"));
        Stream.of(stillRunning, forgotten).forEach(job -> api.awaitJob(job, "running"));
        eventually().until(() -> allocated("h1") == 3);
        assertThat(api.get("/v1/jobs/" + fresh).get("state").asText())
                .as("no room beside the forgotten job")
                .isEqualTo("queued");

        api.awaitJob(cancelled, "held");
        open("late");
        Stream.of(stillRunning, forgotten, fresh).forEach(job -> api.awaitJob(job, "succeeded"));
        eventually().until(() -> allocated("h1") == 0);
        assertThat(Site.read(scratch.resolve("started")).lines())
                .doesNotHaveDuplicates()
                .hasSize(9);
        assertThat(api.column("/v1/jobs", "state")).containsOnly("succeeded", "held");
    }

    @Test
    @Tag("full")
    void everyServerStartsAfreshAndASilentHostIsWaitedFor() throws IOException, InterruptedException, SQLException {
        start(3, 2);
        cluster.backUpDatabase();
        api.awaitJob(api.submit("true"), "succeeded");
        cluster.client.drover("host", "revoke", "h2").ok();
        cluster.rewindDatabase();

        awaitPause();
        assertThat(cluster.members()).isEqualTo(3);
        assertThat(api.withToken(Joining.credential(cluster.agents.get(1)))
                        .send("GET", "/v1/agents/h2", "")
                        .statusCode())
                .isEqualTo(401);
        eventually()
                .untilAsserted(() -> assertThat(
                                api.send("POST", "/v1/scheduler/resume", "").body())
                        .contains("have run since: h2."));
        assertThat(api.send("DELETE", "/v1/vms/1", "").body()).contains("have run since: h2.");
        eventually().untilAsserted(() -> api.post("/v1/hosts/h2/declare-off"));
        resume();
        api.awaitJob(api.submit("true"), "succeeded");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("full")
    void aHostThatCameBackInTheLostTimeIsWaitedFor(boolean removed) throws IOException, InterruptedException {
        start(1, 0);
        Servers.Host host = cluster.addHost("--libvirt", "off");
        host.start();
        api.awaitJob(api.submit("true"), "succeeded");
        host.kill();
        eventually().atMost(Duration.ofMinutes(1)).untilAsserted(() -> api.post("/v1/hosts/h1/declare-off"));
        if (removed) {
            cluster.client.drover("host", "remove", "h1").ok();
        }
        String job = until("go");
        cluster.backUpDatabase();
        if (removed) {
            invite(host);
        }
        host.start();
        api.awaitJob(job, "running");
        host.kill();
        cluster.rewindDatabase();

        awaitPause();
        assertThat(api.send("POST", "/v1/scheduler/resume", "").body()).contains("have run since: h1.");
        if (removed) {
            invite(host);
        }
        host.start();
        resume();
        open("go");
        api.awaitJob(job, "succeeded");
        assertThat(Site.read(scratch.resolve("started")).lines()).containsExactly(job);
    }

    private void invite(Servers.Host host) {
        host.site.environment.put(
                Joining.VARIABLE,
                Joining.invite(cluster.all.get(0).site, cluster.all.get(0).url(), "h1"));
    }

    @Test
    @Tag("full")
    void aHostThatTheDatabaseNeverKnewIsWaitedFor() throws IOException, InterruptedException {
        start(1, 0);
        String job = until("go");
        cluster.backUpDatabase();
        Servers.Host host = cluster.addHost("--libvirt", "off");
        host.start();
        api.awaitJob(job, "running");
        cluster.rewindDatabase();

        awaitPause();
        assertThat(api.send("POST", "/v1/scheduler/resume", "").body()).contains("have run since: h1.");
        assertThat(api.text("/v1/doctor")).contains("with a new invitation");

        host.kill();
        invite(host);
        host.start();
        resume();
        open("go");
        api.awaitJob(job, "succeeded");
        assertThat(Site.read(scratch.resolve("started")).lines()).containsExactly(job);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("full")
    void aRewindWhileTheServerIsDownIsFoundToo(boolean serverForgetsToo) throws IOException, InterruptedException {
        start(1, 1);
        Servers.Server server = cluster.all.get(0);
        String job = until("go", "held", true);
        cluster.backUpDatabase();
        open("go");
        api.post("/v1/jobs/" + job + "/release");
        api.awaitJob(job, "succeeded");
        server.signal("TERM");
        server.awaitExit();
        if (serverForgetsToo) {
            Files.deleteIfExists(server.site.data.resolve("server/progress.json"));
        }
        cluster.rewindDatabase();
        server.start();

        awaitPause();
        api.awaitJob(job, "succeeded");
        assertThat(Site.read(scratch.resolve("started")).lines()).containsExactly(job);
    }

    @Test
    @Tag("full")
    void neitherARestartNorPruningIsARewind() throws IOException, InterruptedException, SQLException {
        start(1, 1);
        String job = api.submit("true", "held", true);
        api.post("/v1/jobs/" + job + "/cancel");
        api.list("/v1/jobs");
        try (Connection database = cluster.client.database();
                Statement statement = database.createStatement()) {
            statement.execute("DELETE FROM event_journal WHERE persistence_id = 'job|" + job + "'");
        }
        List<JsonNode> audit = api.list("/v1/audit");
        cluster.restartDatabase(() -> {});

        cluster.all.get(0).awaitReady();
        cluster.all.get(0).kill();
        cluster.all.get(0).start();
        cluster.all.get(0).awaitReady();
        assertThat(api.list("/v1/audit")).isEqualTo(audit);
        assertThat(api.awaitJob(api.submit("true"), "succeeded").get("id").asLong())
                .isLessThan(100);
    }
}
