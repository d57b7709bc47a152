package dev.drover.it.stored;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a release stored opens whole in every later one. */
class StoredClusterIT {
    private static final Path RELEASES =
            Path.of("src/test/resources/stored-clusters").toAbsolutePath();

    /** Always the same, because disks and lockspaces are stored with their paths. */
    private static final Path HOME = Path.of("/tmp/drover-stored-cluster");

    private FileChannel turn;

    static List<String> releases() throws IOException {
        try (Stream<Path> folders = Files.list(RELEASES)) {
            return folders.map(folder -> folder.getFileName().toString())
                    .sorted()
                    .toList();
        }
    }

    @BeforeEach
    void waitForOtherCheckouts() throws IOException {
        assumeTrue(Site.ROOT, "the stored clusters' work belongs to root");
        turn = FileChannel.open(
                Path.of(HOME + ".lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE,
                LinkOption.NOFOLLOW_LINKS);
        turn.lock();
    }

    @AfterEach
    void letThemIn() throws IOException {
        if (turn != null) {
            turn.close();
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aReleasedClusterOpensWholeAndGoesOn(String release) throws IOException, InterruptedException {
        open(RELEASES.resolve(release));
    }

    /** Leaves the folder that a release adds to the others. */
    @Test
    @Tag("full")
    void soDoesOneThatThisVersionStores() throws IOException, SQLException, InterruptedException {
        Path folder = Path.of("target/stored-cluster").toAbsolutePath();
        try (Site site = new Site(Files.createDirectory(HOME))) {
            UsedCluster.store(site, folder);
        }
        open(folder);
    }

    private static void open(Path stored) throws IOException, InterruptedException {
        try (Servers database = new Servers();
                Site site = new Site(Files.createDirectory(HOME))) {
            site.run(List.of(
                            "pg_restore",
                            "--single-transaction",
                            "--no-owner",
                            "--dbname=" + database.databaseUrl(),
                            stored.resolve(UsedCluster.DATABASE).toString()))
                    .ok();
            // With today's dates, or the agent would rightly drop the logs for their age.
            site.run(List.of("tar", "--extract", "--touch", "--file=" + stored.resolve(UsedCluster.FILES)))
                    .ok();
            site.environment.put("DROVER_DATABASE_URL", database.databaseUrl());
            JsonNode answers = Api.parse(Site.read(stored.resolve(UsedCluster.ANSWERS)));

            site.local("up", "--port", "0").ok();
            awaitQueues(answers, site.api());
            assertThat(Answers.changed(answers, site.api())).isEmpty();
            rebuildCatalog(site);
            awaitQueues(answers, site.api());
            assertThat(Answers.changed(answers, site.api()))
                    .as("from the journal alone")
                    .isEmpty();
            theAgentStillKnows(site);
            theWorkGoesOn(site);
        }
    }

    /** Their counts are the scheduler's, which has one job as running until the agent has reported its end. */
    private static void awaitQueues(JsonNode answers, Api api) {
        JsonNode queues = ((ObjectNode) answers).deepCopy().retain("/v1/queues");
        eventually()
                .untilAsserted(() -> assertThat(Answers.changed(queues, api)).isEmpty());
    }

    private static void rebuildCatalog(Site site) throws IOException {
        Api api = site.api();
        site.kill("server");
        site.spawn(
                "server",
                List.of(
                        "--port",
                        Integer.toString(api.request("/").build().uri().getPort()),
                        "--rebuild-catalog"));
        eventually()
                .ignoreException(UncheckedIOException.class)
                .until(() -> api.send("GET", "/v1/hosts/local", "").body().contains("\"state\":\"up\""));
    }

    private static void theAgentStillKnows(Site site) {
        Api api = site.api();
        assertThat(api.awaitJob("unheard", "failed").get("exitCode").asInt()).isEqualTo(7);
        eventually()
                .untilAsserted(() -> assertThat(
                                api.send("GET", "/v1/jobs/greeting/logs", "").body())
                        .isEqualTo("grüße, 世界\n"));
        assertThat(api.get("/v1/hosts/local").at("/labels/rack").asText()).isEqualTo("7");
    }

    private static void theWorkGoesOn(Site site) {
        Api api = site.api();
        Api ada = api.withToken(Site.read(site.scratch.resolve("ada.token")));
        ada.post("/v1/jobs/" + api.get("/v1/jobs/held").get("id").asText() + "/release");
        api.awaitJob("dependent", "succeeded");

        for (JsonNode held : api.list("/v1/jobs?state=held")) {
            String id = held.get("id").asText();
            site.drover("job", "release", id).ok();
            site.drover("job", "wait", "--timeout", "2m", id).ok();
        }
        assertThat(site.scratch.resolve("doubled")).hasContent("once\nonce");

        site.drover("vm", "snapshot", "revert", "kept", "first").ok();
        site.drover("vm", "start", "kept").ok();
        Guests.awaitBoots(site, "kept", 2);

        assertThat(api.list("/v1/usage?by=queue").toString()).contains("short");
        assertThat(Long.parseLong(api.submit("true")))
                .isGreaterThan(api.get("/v1/jobs/unheard").get("id").asLong());
    }
}
