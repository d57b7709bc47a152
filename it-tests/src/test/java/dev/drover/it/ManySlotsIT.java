package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A host runs as many jobs at once as it declares CPUs, and stays in touch meanwhile. */
class ManySlotsIT {

    @ParameterizedTest
    @ValueSource(ints = {40, 256})
    void everySlotRunsAJobAtOnce(int cpus) throws IOException {
        try (Site site = new Site()) {
            Api api = site.start("--cpus", Integer.toString(cpus), "--libvirt", "off")
                    .api();
            String history = api.text("/v1/hosts/local/events");
            Path marks = Files.createDirectory(site.scratch.resolve("marks"));
            Path gate = Files.createFile(site.scratch.resolve("gate"));
            // Each job waits for a lock, so none can end before all have begun.
            String holder = api.submit(
                    "exec flock gate sh -c 'touch held; exec sleep 600'", "workDir", site.scratch.toString());
            eventually().until(() -> Files.exists(site.scratch.resolve("held")));
            String array = site.create(
                    "job",
                    "submit",
                    "--array",
                    "2-" + cpus,
                    "--",
                    "sh",
                    "-c",
                    "mkdir marks/$DROVER_ARRAY_INDEX && exec flock --shared \"$0\" true",
                    gate.toString());

            eventually().untilAsserted(() -> {
                assertThat(api.get("/v1/hosts/local").get("state").asText()).isEqualTo("up");
                assertThat(marks.toFile().list()).hasSize(cpus - 1);
                assertThat(api.get("/v1/jobs/" + array).at("/counts/running").asInt())
                        .isEqualTo(cpus - 1);
                assertThat(api.list("/v1/slots")).hasSize(cpus).allMatch(slot -> slot.has("workload"));
            });
            api.awaitJob(holder, "running");
            api.post("/v1/jobs/" + holder + "/cancel");

            assertThat(api.awaitJob(array, "succeeded").at("/counts/succeeded").asInt())
                    .isEqualTo(cpus - 1);
            assertThat(api.column("/v1/jobs?array=" + array, "attempt")).containsOnly("1");
            site.awaitEverySlotFree();
            assertThat(api.text("/v1/hosts/local/events")).isEqualTo(history);
            assertThat(Site.read(site.data.resolve("log/agent.log")))
                    .containsOnlyOnce("Linked to")
                    .doesNotContain("ERROR");
        }
    }
}
