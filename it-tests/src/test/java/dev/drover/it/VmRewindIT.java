package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Guests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class VmRewindIT {
    @Test
    void aVmThatTheDatabaseForgotComesBackWithItsAddressAndItsShare() throws IOException, InterruptedException {
        Farm.assumeRoot();
        try (Farm farm = new Farm(1)) {
            Api api = farm.api;
            farm.servers.backUpDatabase();
            farm.user.drover("volume", "create", "data", "--size", "16M").ok();
            String vm = farm.create("tiny", "disks", List.of(Map.of("image", "tiny"), Map.of("volume", "data")));
            JsonNode before = api.awaitVm(vm, "running");
            String stopped = farm.create("tiny");
            farm.user.drover("volume", "create", "spare", "--size", "24M").ok();
            List<String> others = farm.hosts.get(0).disks();
            String deleted = farm.create("tiny", "disks", List.of(Map.of("image", "tiny"), Map.of("volume", "spare")));
            Stream.of(stopped, deleted).forEach(other -> Guests.awaitBoots(api, other, 1));
            farm.user.drover("vm", "stop", "--wait", stopped).ok();
            farm.user.drover("vm", "delete", "--wait", deleted).ok();
            farm.servers.rewindDatabase();

            eventually()
                    .atMost(Duration.ofMinutes(1))
                    .ignoreExceptionsInstanceOf(UncheckedIOException.class)
                    .untilAsserted(() -> {
                        assertThat(api.get("/v1/scheduler").get("paused").asBoolean())
                                .isTrue();
                        api.post("/v1/scheduler/resume");
                    });
            assertThat(api.awaitVm(vm, "running").get("nics")).isEqualTo(before.get("nics"));
            assertThat(api.get("/v1/hosts/h1").at("/allocated/cpus").asDouble()).isEqualTo(0.25);
            assertThat(api.get("/v1/volumes").get("items")).singleElement().satisfies(volume -> {
                assertThat(volume.get("name").asText()).isEqualTo("data");
                assertThat(volume.get("vm").asText()).isEqualTo(vm);
            });
            assertThat(farm.vm(farm.create("tiny", "held", true)).at("/nics/0/ip"))
                    .isNotEqualTo(before.at("/nics/0/ip"));

            api.awaitVm(stopped, "stopped");
            assertThat(api.send("GET", "/v1/vms/" + deleted, "").statusCode()).isEqualTo(404);
            farm.act(stopped, "start");
            Guests.awaitBoots(api, stopped, 2);
            farm.user.drover("vm", "delete", "--wait", stopped).ok();

            farm.user.drover("vm", "stop", "--wait", vm).ok();
            farm.act(vm, "start");
            Guests.awaitBoots(api, vm, 2);
            farm.user.drover("vm", "delete", "--wait", vm).ok();
            eventually()
                    .until(() -> api.get("/v1/hosts/h1").at("/allocated/cpus").asDouble() == 0);
            eventually().until(() -> !api.get("/v1/volumes/data").has("vm"));
            assertThat(api.get("/v1/volumes/data").get("host").asText()).isEqualTo("h1");

            // It was on no VM that came back, so only its file is left.
            String file = farm.hosts.get(0).disks().stream()
                    .filter(disk -> disk.contains("/volumes/") && !others.contains(disk))
                    .findAny()
                    .orElseThrow();
            farm.user.drover("image", "add", "spare", file).ok();
            assertThat(api.get("/v1/images/spare").get("virtualSizeBytes").asLong())
                    .isEqualTo(24 << 20);
        }
    }
}
