package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A site's life from its first start. */
class UpDownIT {

    @Test
    void anOrdinaryUserRunsTheDemoTwiceFromAnInstalledCopy() throws IOException {
        try (Site site = new Site().unprivileged()) {
            for (int round = 1; round <= 2; round++) {
                assertThat(site.local("demo", "--port", "0", "--libvirt", "private")
                                .ok())
                        .contains("10 of 10 VMs", "40 of 40 jobs", "demo-vm-10");
                assertThat(site.api().column("/v1/vms", "state"))
                        .hasSize(10 * round)
                        .containsOnly("deleted");
                assertThat(site.api().column("/v1/jobs", "state"))
                        .hasSize(40 * round)
                        .containsOnly("succeeded");
                assertThat(site.qemus()).isEmpty();
            }
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(site.data.resolve("client.json"))))
                    .isEqualTo("rw-------");
        }
    }

    @Test
    @Tag("full")
    void downStopsTheWorkAndKeepsTheQueueTheDisksAndThePause() throws IOException {
        try (Site site = new Site()) {
            Api api = site.start("--cpus", "2").api();
            Guests.addImage(site, "base");
            String vm = Guests.create(site, "base", 1, "1").get(0);
            String running = api.submit("exec sleep 600");
            Guests.awaitBoots(site, vm, 1);
            api.awaitJob(running, "running");
            site.drover("scheduler", "pause").ok();
            String queued = api.submit("true");

            site.local("down").ok();
            assertThat(site.qemus()).isEmpty();
            assertThat(Path.of(Joining.socket(site)).getParent()).doesNotExist();
            assertThat(site.drover("job", "list").status()).isEqualTo(3);
            site.local("up").ok();

            assertThat(api.awaitJob(running, "failed").get("reason").asText()).contains("drover down");
            assertThat(api.awaitVm(vm, "stopped").get("reason").asText()).contains("drover down");
            site.awaitEverySlotFree();
            assertThat(api.awaitJob(queued, "queued").get("reason").asText()).isEqualTo("the scheduler is paused");
            site.drover("scheduler", "resume").ok();
            api.awaitJob(queued, "succeeded");
            site.drover("vm", "start", vm).ok();
            Guests.awaitBoots(site, vm, 2);
        }
    }

    @Test
    @Tag("full")
    void thePrivateDatabaseIsDurableAndComesBackByItself() throws IOException, SQLException {
        try (Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            assertThat(query(site, "SHOW fsync")).isEqualTo("on");
            long first = site.pid("postgres");
            site.kill("postgres");
            eventually()
                    .until(() -> site.pid("postgres") != first
                            && api.send("GET", "/readyz", "").statusCode() == 200);
            site.drover("job", "submit", "--wait", "--", "true").ok();
        }
    }

    @Test
    @Tag("full")
    void theCatalogIsRebuiltFromTheJournalAlone() throws IOException, SQLException {
        try (Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            api.awaitJob(api.submit("exit $DROVER_ARRAY_INDEX", "array", Map.of("indices", "0-3")), "failed");
            Supplier<Object> told = () -> List.of(
                    api.list("/v1/jobs"), api.list("/v1/jobs?array=1"), api.column("/v1/jobs/1.2/events", "at"));
            Object before = told.get();
            site.kill("server");
            query(site, "WITH lost AS (DELETE FROM feed) UPDATE catalog SET status = 'wrong', state = '' RETURNING 1");
            String port = Integer.toString(api.request("/").build().uri().getPort());
            Path log = site.spawn("server", List.of("--port", port, "--rebuild-catalog"));
            eventually()
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> api.send("GET", "/readyz", "").statusCode() == 200);
            assertThat(told.get()).isEqualTo(before);
            assertThat(Site.read(log)).contains("Rebuilt the catalog");
        }
    }

    @Tag("full")
    @Test
    void aDatabaseFromANewerDroverIsRefusedUntouched() throws IOException, SQLException {
        try (Site owner = new Site();
                Site other = new Site()) {
            owner.start("--libvirt", "off");
            String url = owner.databaseUrl();
            Supplier<Result> up = () -> other.local("up", "--port", "0", "--libvirt", "off", "--database-url", url);
            owner.kill("server");
            query(
                    owner,
                    "INSERT INTO flyway_schema_history VALUES (99, '99', 'later', 'SQL', 'V99__later.sql', 1, 'drover', now(), 1, true) RETURNING 1");
            String everything = "SELECT md5(database_to_xml(true, false, '')::text)";
            String before = query(owner, everything);
            assertThat(up.get())
                    .satisfies(refused -> assertThat(refused.err()).contains("newer Drover"))
                    .extracting(Result::status)
                    .isEqualTo(1);
            assertThat(query(owner, everything)).isEqualTo(before);

            query(owner, "DELETE FROM flyway_schema_history WHERE version = '99' RETURNING 1");
            up.get().ok();
            other.drover("job", "submit", "--wait", "--", "true").ok();
        }
    }

    @Tag("full")
    @Test
    void aSecondAgentWithAHostsNameIsRefusedUntilTheOperatorSaysThatItReplacesTheFirst() throws IOException {
        try (Site site = new Site();
                Site twin = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            String job = api.submit("exec sleep 600");
            api.awaitJob(job, "running");
            // As on a machine that was cloned from a host's disk, but for its work.
            for (String file : List.of("agent/credential", "agent/enrolment.json")) {
                Files.createDirectories(twin.data.resolve("agent"));
                Files.copy(site.data.resolve(file), twin.data.resolve(file));
            }
            List<String> flags = List.of("--socket", "off", "--libvirt", "off");
            Path log = twin.spawn("agent", flags);
            eventually().until(() -> Site.read(log).contains("Another agent is connected as local"));
            site.kill("agent");
            eventually().until(() -> Site.read(log).contains("--replace"));
            assertThat(api.awaitJob(job, "running").get("reason").asText()).contains("not answering");

            twin.kill("agent");
            String first = Api.parse(Site.read(site.data.resolve("agent/cluster.json")))
                    .get("agentId")
                    .asText();
            assertThat(Site.read(log)).contains("--replace " + first);
            twin.spawn(
                    "agent",
                    Stream.concat(flags.stream(), Stream.of("--replace", first)).toList());
            assertThat(api.awaitJob(job, "failed").get("reason").asText()).startsWith("lost");
            api.awaitJob(api.submit("true"), "succeeded");
        }
    }

    private static String query(Site site, String sql) throws SQLException {
        try (Connection database = site.database();
                Statement statement = database.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return row.getString(1);
        }
    }
}
