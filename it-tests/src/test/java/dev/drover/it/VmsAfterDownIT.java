package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class VmsAfterDownIT {
    @Test
    void aVmWithARestartPolicyRunsAgainAfterDownAndUp() throws IOException {
        try (Site site = new Site()) {
            Api api = site.start("--cpus", "2").api();
            Guests.addImage(site, "base");
            List<String> vms = Stream.of("never", "on-failure", "always")
                    .map(restart -> api.post(
                                    "/v1/vms",
                                    Map.of(
                                            "cpus",
                                            0.25,
                                            "memoryBytes",
                                            16 << 20,
                                            "disks",
                                            List.of(Map.of("image", "base")),
                                            "restart",
                                            restart))
                            .get("id")
                            .asText())
                    .toList();
            vms.forEach(vm -> Guests.awaitBoots(api, vm, 1));

            site.local("down").ok();
            site.local("up").ok();

            vms.subList(1, 3).forEach(vm -> Guests.awaitBoots(api, vm, 2));
            assertThat(api.awaitVm(vms.get(0), "stopped").get("reason").asText())
                    .startsWith("interrupted: ")
                    .contains("drover down");
        }
    }
}
