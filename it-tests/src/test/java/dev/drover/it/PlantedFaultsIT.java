package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.faults.Clients;
import dev.drover.it.faults.Errand;
import dev.drover.it.rig.Servers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Breaks a running cluster in ways that Drover cannot survive, to show that the fault run's checker would notice. */
@Tag("full")
class PlantedFaultsIT {

    @Test
    void theCheckerFindsAJobThatRanTwiceAndOneThatWasLost() throws Exception {
        try (Servers servers = new Servers()) {
            servers.start(1, 1);
            Clients clients = new Clients(servers);
            String erased =
                    clients.submit(new Errand("erased", 1, 0, 0, false), 0).orElseThrow();
            assertThat(clients.checkerAtRest().findings()).isEmpty();

            // The agent forgets a job whose start the journal has not taken.
            execute(
                    servers,
                    "ALTER TABLE event_journal ADD CONSTRAINT deaf CHECK (event_ser_manifest NOT IN ('job.started', 'job.ended')) NOT VALID");
            assertThat(clients.submit(new Errand("forgotten", 1, 0, 0, false), 0))
                    .isPresent();
            eventually().until(() -> clients.marks().size() == 4);
            Servers.Host host = servers.hosts.get(0);
            host.kill();
            servers.all.get(0).kill();
            host.site
                    .run(List.of(
                            "find", host.site.data.resolve("agent/jobs/records").toString(), "-type", "f", "-delete"))
                    .ok();
            execute(servers, "ALTER TABLE event_journal DROP CONSTRAINT deaf");

            // The database forgets a job that was acknowledged.
            execute(
                    servers,
                    "DELETE FROM event_journal WHERE persistence_id = 'job|%1$s'; DELETE FROM catalog WHERE actor = 'job|%1$s'"
                            .formatted(erased));

            assertThat(clients.checkerAtRest().findings())
                    .containsExactly(
                            "erased was acknowledged as job " + erased + ", and is lost",
                            "forgotten ran 2 times, and is not rerunnable");
        }
    }

    private static void execute(Servers servers, String sql) throws SQLException {
        try (Connection connection = servers.client.database();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
