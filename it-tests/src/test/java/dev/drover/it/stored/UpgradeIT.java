package dev.drover.it.stored;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A cluster that the last release made and left running is upgraded by the changelog's steps, and nothing restarts. */
@Tag("full")
class UpgradeIT {
    private static final String RELEASE = "0a0ee97";
    private static final Path PRESENT = Path.of(System.getProperty("drover.distribution"));

    private static Path buildRelease() throws IOException {
        Path source = Path.of("target/release-" + RELEASE).toAbsolutePath();
        Path built = source.resolve("deploy/target/drover");
        if (!Files.exists(built)) {
            Process build = new ProcessBuilder(
                            "bash",
                            "-ec",
                            "set -o pipefail; git -C .. archive \"$0\" | tar -xC \"$1\"; cd \"$1\"; mvn -B -q -Dquick -DskipTests package -pl deploy -am",
                            RELEASE,
                            Files.createDirectories(source).toString())
                    .redirectErrorStream(true)
                    .start();
            String said = new String(build.getInputStream().readAllBytes(), UTF_8);
            assertThat(build.onExit().join().exitValue())
                    .as("building %s, which needs the clone's history: %s", RELEASE, said)
                    .isZero();
        }
        return built;
    }

    @Test
    void aJobAVmAndALeaseGoOn() throws IOException {
        Path released = buildRelease();
        try (Site site = new Site().using(released)) {
            Api api = site.start("--cpus", "4").api();
            Guests.addImage(site, "base");
            String vm = Guests.create(site, "base", 1, "1").get(0);
            Path leases = Files.createFile(site.scratch.resolve("leases"));
            site.drover("lockspace", "create", "san", leases.toString(), "--io-timeout", "2s")
                    .ok();
            site.drover("lease", "create", "san/db").ok();
            site.drover("lockspace", "join", "san").ok();
            String untilEnough = "echo began; until [ -e " + site.scratch + "/enough ]; do sleep 0.2; done";
            String leased = api.submit(untilEnough, "leases", List.of(Map.of("lease", "san/db")));
            String rerunnable = api.submit(untilEnough, "rerunnable", true);
            String waiting = api.submit("true", "cpus", 4);
            String deferred = api.submit(
                    "true",
                    "cpus",
                    0.5,
                    "notBefore",
                    Instant.now().plusSeconds(100).toString());
            Guests.awaitBoots(api, vm, 1);
            api.awaitJob(leased, "running");
            api.awaitJob(rerunnable, "running");
            List<Long> qemus = site.qemus();

            site.kill("server");
            site.using(PRESENT)
                    .spawn(
                            "server",
                            List.of(
                                    "--port",
                                    "" + api.request("/").build().uri().getPort()));
            // For longer than makes a silent host down.
            eventually()
                    .ignoreExceptions()
                    .atMost(Duration.ofMinutes(3))
                    .during(Duration.ofSeconds(65))
                    .pollInterval(Duration.ofSeconds(2))
                    .until(() ->
                            api.get("/v1/hosts/local").path("reason").asText().contains("must be upgraded"));
            assertThat(Site.read(site.data.resolve("log/agent.log"))).contains("Upgrade the agent");

            site.kill("agent");
            site.local("up").ok();
            eventually()
                    .until(() ->
                            api.get("/v1/hosts/local").get("state").asText().equals("up"));

            assertThat(site.qemus()).isEqualTo(qemus);
            Guests.awaitBoots(api, vm, 1);
            assertThat(api.get("/v1/leases/san/db").get("holders")).hasSize(1);
            site.using(released);
            assertThat(site.drover("job", "list").ok()).contains("running");
            site.drover("vm", "stop", vm, "--force").ok();
            Files.createFile(site.scratch.resolve("enough"));
            for (String job : List.of(leased, rerunnable)) {
                assertThat(api.awaitJob(job, "succeeded").get("attempt").asInt())
                        .isEqualTo(1);
                assertThat(site.drover("job", "logs", job).ok()).isEqualTo("began\n");
            }
            api.awaitJob(waiting, "succeeded");
            api.awaitJob(deferred, "succeeded");
            site.drover("job", "submit", "--wait", "--", "true").ok();
            site.using(PRESENT);
        }
    }
}
