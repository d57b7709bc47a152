package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The steps of docs/recovery.md, with PostgreSQL's own tools. */
@Tag("full")
class BackupIT {

    @Test
    void workThatIsNewerThanTheBackupSurvivesTheRestore() throws IOException, InterruptedException {
        try (Servers external = new Servers();
                Site site = new Site()) {
            Api api = site.start("--cpus", "2", "--libvirt", "off").api();
            String known = gated(site, 1.5);
            String queuedThen = gated(site, 1);
            api.awaitJob(known, "running");
            backUp(site);

            site.local("up", "--cpus", "4").ok();
            api.awaitJob(queuedThen, "running");
            String unknown = gated(site, 1);
            api.awaitJob(unknown, "running");

            site.kill("server");
            restore(site, external);
            site.environment.put("DROVER_DATABASE_URL", external.databaseUrl());
            site.spawn(
                    "server",
                    List.of(
                            "--port",
                            Integer.toString(api.request("/").build().uri().getPort()),
                            "--restored"));
            eventually()
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> api.send("GET", "/readyz", "").statusCode() == 200);

            assertThat(api.get("/v1/scheduler").get("paused").asBoolean()).isTrue();
            api.awaitJob(queuedThen, "running");
            assertThat(api.send("GET", "/v1/jobs/" + unknown, "").statusCode()).isEqualTo(404);
            eventually().until(() -> site.drover("host", "show", "local").ok().contains("job/" + unknown));

            String fresh = api.submit("true");
            assertThat(Long.parseLong(fresh)).isGreaterThan(Long.parseLong(unknown));
            site.drover("scheduler", "resume").ok();
            assertThat(api.get("/v1/hosts/local").at("/allocated/cpus").asDouble())
                    .isEqualTo(3.5);

            Files.createFile(site.scratch.resolve("go"));
            api.awaitJob(fresh, "succeeded");
            api.awaitJob(known, "succeeded");
            api.awaitJob(queuedThen, "succeeded");
            eventually()
                    .untilAsserted(() -> assertThat(
                                    Site.read(site.scratch.resolve("finished")).lines())
                            .containsExactlyInAnyOrder(known, queuedThen, unknown));
            site.awaitEverySlotFree();
        }
    }

    @Test
    void aClusterMovesToAnExternalDatabaseUnderRunningWork() throws IOException, InterruptedException {
        try (Servers external = new Servers();
                Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            String job = gated(site, 1);
            api.awaitJob(job, "running");

            site.kill("server");
            backUp(site);
            restore(site, external);
            site.local("up", "--database-url", external.databaseUrl()).ok();
            site.signal("INT", site.pid("postgres"));

            Files.createFile(site.scratch.resolve("go"));
            api.awaitJob(job, "succeeded");
            assertThat(api.awaitJob(api.submit("true"), "succeeded").get("id").asLong())
                    .isEqualTo(Long.parseLong(job) + 1);
        }
    }

    @Test
    void upLetsInAHostThatJoinedAfterTheBackup() throws IOException, InterruptedException {
        try (Servers external = new Servers();
                Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            String job = gated(site, 1);
            api.awaitJob(job, "running");
            api.post("/v1/invitations");
            backUp(site);
            site.drover("host", "revoke", "local").ok();
            site.local("up").ok();

            site.kill("server");
            restore(site, external);
            site.environment.put("DROVER_DATABASE_URL", external.databaseUrl());
            site.spawn(
                    "server",
                    List.of(
                            "--port",
                            Integer.toString(api.request("/").build().uri().getPort()),
                            "--restored"));
            eventually()
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> api.send("GET", "/readyz", "").statusCode() == 200);
            assertThat(api.withToken(Joining.credential(site))
                            .send("GET", "/v1/agents/local", "")
                            .statusCode())
                    .isEqualTo(401);
            assertThat(api.list("/v1/invitations")).isEmpty();
            site.local("up").ok();

            Files.createFile(site.scratch.resolve("go"));
            api.awaitJob(job, "succeeded");
            Joining.useSocket(site, site);
            site.drover("job", "list").ok();
        }
    }

    private static String gated(Site site, double cpus) {
        return site.api()
                .submit(
                        "until [ -e go ]; do sleep 0.2; done; echo $DROVER_JOB_ID >> finished",
                        "cpus",
                        cpus,
                        "workDir",
                        site.scratch.toString());
    }

    private static void backUp(Site site) {
        site.run(List.of("pg_dump", "--format=custom", "--file=drover.dump", site.databaseUrl()))
                .ok();
    }

    private static void restore(Site site, Servers external) {
        site.run(List.of(
                        "pg_restore",
                        "--single-transaction",
                        "--no-owner",
                        "--dbname=" + external.databaseUrl(),
                        "drover.dump"))
                .ok();
    }
}
