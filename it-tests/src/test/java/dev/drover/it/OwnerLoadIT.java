package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Whose load is whose. Any other test's work would be this host's owner, so it runs alone. */
@Isolated
@Tag("full")
class OwnerLoadIT {
    private static final String BURN = "while :; do :; done";

    @Test
    void anEscapedBurnerIsItsSlotsLoadAndAnOutsideOneIsTheOwners() throws IOException, InterruptedException {
        try (Site site = new Site()) {
            Api api = site.start("--cpus", "2", "--libvirt", "off").api();
            Callable<JsonNode> host = () -> api.get("/v1/hosts/local");
            site.drover("policy", "set", "START=LoadAvg - CondorLoadAvg <= 0.3").ok();

            // Double-forked, in a session of its own, with no environment. The job's own process only sleeps.
            String escaper = api.submit("(setsid env -i /bin/sh -c '" + BURN + "' &); exec sleep 600");
            JsonNode slot = slowly().until(
                            () -> api.get("/v1/slots/local/1"),
                            busy -> busy.get("loadOneMinute").asDouble() > 0.45);
            assertThat(slot.get("workload").asText()).isEqualTo("job/" + escaper);
            assertThat(slot.get("processes").findValuesAsText("name")).containsExactlyInAnyOrder("sh", "sleep");
            assertThat(slot.get("samples")).hasSizeGreaterThan(10);
            assertThat(api.get("/v1/jobs/" + escaper).at("/usage/cpuSeconds").asDouble())
                    .isGreaterThan(25);
            assertThat(api.get("/v1/hosts/local").get("ownerLoadOneMinute").asDouble())
                    .isLessThan(0.2);
            assertThat(api.column("/v1/hosts/local/events", "type")).doesNotContain("ownerArrived");
            assertThat(api.awaitJob(api.submit("true"), "succeeded").get("slot").asText())
                    .isEqualTo("local/2");

            String refused;
            Process owner = new ProcessBuilder("timeout", "300", "sh", "-c", BURN).start();
            try {
                assertThat(slowly().until(host, seen -> seen.get("ownerPresent").asBoolean())
                                .get("reason")
                                .asText())
                        .contains("LoadAvg - CondorLoadAvg <= 0.3");
                assertThat(api.column("/v1/slots", "state")).containsExactly("claimed", "owner");
                refused = api.submit("true");
                assertThat(api.get("/v1/jobs/" + refused + "/wait?timeoutSeconds=5")
                                .get("reason")
                                .asText())
                        .contains("in use by their owners");
            } finally {
                owner.destroy();
                owner.waitFor();
            }
            api.awaitJob(refused, "succeeded");
            api.awaitJob(escaper, "running");
        }
    }

    /** The test's own asking is the owner's load too. */
    private static ConditionFactory slowly() {
        return eventually().pollInterval(Duration.ofSeconds(2)).atMost(Duration.ofMinutes(3));
    }
}
