package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** One host's packets are dropped, and another is frozen, until both are down. */
@Tag("full")
@Isolated
@SuppressWarnings("try") // An outage is only there to be closed.
class SilentHostsIT {

    @Test
    void theyComeBackAndTakeWorkUnaidedAndMeanwhileAllElseGoesOn() throws Exception {
        try (Servers servers = Servers.onLan()) {
            servers.start(3, 3);
            Api api = servers.all.get(0).api();
            Servers.Host unplugged = servers.hosts.get(0);
            List<String> lasting = oneOnEachHost(api, 1);

            try (Lan.Outage dropped = unplugged.machine.unplug();
                    Lan.Outage frozen = servers.hosts.get(1).freeze()) {
                assertThat(ping(servers, unplugged)).isFalse();
                eventually().until(() -> {
                    readEverything(servers, lasting);
                    return api.column("/v1/hosts?state=up", "name").equals(List.of("h3"));
                });
                eventually().pollInterval(Duration.ofSeconds(1)).until(() -> {
                    readEverything(servers, lasting);
                    assertThat(api.awaitJob(api.submit("true"), "succeeded")
                                    .get("host")
                                    .asText())
                            .isEqualTo("h3");
                    return api.column("/v1/hosts?state=down", "name").equals(List.of("h1", "h2"));
                });
                readEverything(servers, lasting);
            }

            assertThat(ping(servers, unplugged)).isTrue();
            servers.awaitHostsUp();
            oneOnEachHost(api, Servers.CPUS_A_HOST - 1);
            for (String id : lasting) {
                assertThat(api.awaitJob(id, "running").get("attempt").asInt()).isEqualTo(1);
                api.post("/v1/jobs/" + id + "/cancel");
                api.awaitJob(id, "cancelled");
            }
            assertThat(api.column("/v1/hosts/h3/events", "state").stream().skip(1))
                    .doesNotContain("down");
        }
    }

    private static List<String> oneOnEachHost(Api api, int cpus) {
        List<String> ids = Stream.generate(() -> api.submit("exec sleep 600", "cpus", cpus))
                .limit(3)
                .toList();
        assertThat(ids.stream()
                        .map(id -> api.awaitJob(id, "running").get("host").asText()))
                .containsExactlyInAnyOrder("h1", "h2", "h3");
        return ids;
    }

    private static void readEverything(Servers servers, List<String> jobs) {
        for (Servers.Server server : servers.all) {
            Stream.of("jobs", "vms", "slots", "hosts", "hosts/h1", "hosts/h2")
                    .forEach(path -> server.api().get("/v1/" + path));
            jobs.forEach(id -> server.api().get("/v1/jobs/" + id));
        }
    }

    private static boolean ping(Servers servers, Servers.Host host) {
        return servers.lan.desk.run("ping", "-c1", "-w3", host.machine.address).status() == 0;
    }
}
