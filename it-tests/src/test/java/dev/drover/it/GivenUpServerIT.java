package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A server that cannot tell whether the others have gone on without it. */
@Tag("full")
class GivenUpServerIT {

    @Test
    void itAnswersNothingFromMemoryUntilTheDatabaseConfirmsIt() throws IOException, InterruptedException {
        try (Servers cluster = Servers.onLan()) {
            cluster.start(1, 1);
            Servers.Server server = cluster.all.get(0);
            Api api = server.api();
            String job = api.submit("sleep 600");
            api.awaitJob(job, "running");

            try (Lan.Outage cut = server.machine.cutFrom(List.of(cluster.databaseMachine))) {
                eventually()
                        .atMost(Duration.ofSeconds(20))
                        .untilAsserted(() -> assertThat(
                                        api.send("GET", "/v1/jobs/" + job, "").body())
                                .contains("lost touch with the database"));
            }

            server.awaitReady();
            assertThat(api.awaitJob(job, "running").get("attempt").asInt()).isOne();
        }
    }
}
