package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One actor's journal is damaged, and all else goes on. */
@Tag("full")
class DamagedActorsIT {

    private static void execute(Site site, String sql) throws SQLException {
        try (Connection database = site.database();
                Statement statement = database.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Writes a copy of the job's first event, which no job can take a second time. */
    private static String submittedAgain(String job, int number) {
        return """
                INSERT INTO event_journal (persistence_id, sequence_number, writer, write_timestamp, event_ser_id, event_ser_manifest, event_payload)
                SELECT persistence_id, %d, writer, write_timestamp, event_ser_id, event_ser_manifest, event_payload
                FROM event_journal WHERE persistence_id = 'job|%s' AND sequence_number = 1""".formatted(number, job);
    }

    private static void assertNamed(Site site, String... words) {
        eventually()
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(site.api().text("/v1/doctor")).contains(words));
    }

    @Test
    void theDrainRecoveryAndARebuildEachSetOneAsideAndGoOn() throws IOException, SQLException {
        try (Site site = new Site()) {
            Api api = site.start("--cpus", "1", "--libvirt", "off").api();
            String gapped = api.submit("true");
            api.awaitJob(gapped, "succeeded");
            String unfoldable = api.submit("true", "held", true);
            assertThatThrownBy(() -> execute(site, submittedAgain(unfoldable, 5)))
                    .hasMessageContaining("would leave a gap");

            execute(site, submittedAgain(unfoldable, 2));
            assertThat(api.column("/v1/jobs", "id")).containsExactly(gapped);
            assertNamed(site, "job|" + unfoldable + " is damaged", "event 2 cannot be applied");

            // The scheduler knows this one from the catalog, and gives it the host's only CPU.
            api.post("/v1/scheduler/pause");
            String unreadable = api.submit("true");
            api.list("/v1/jobs");
            site.kill("server");
            execute(
                    site,
                    "UPDATE event_journal SET event_payload = '{' WHERE persistence_id = 'job|" + unreadable + "'");
            execute(
                    site,
                    "DELETE FROM event_journal WHERE persistence_id = 'job|" + gapped + "' AND sequence_number = 2");
            site.local("up").ok();
            api.post("/v1/scheduler/resume");
            String sound = api.submit("true");
            api.awaitJob(sound, "succeeded");
            assertNamed(site, "job|" + unreadable + " is damaged");
            assertThat(site.drover("job", "cancel", unreadable).err()).contains("is damaged", "drover doctor");

            site.kill("server");
            site.spawn(
                    "server",
                    List.of(
                            "--port",
                            Integer.toString(api.request("/").build().uri().getPort()),
                            "--rebuild-catalog"));
            eventually()
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> api.send("GET", "/readyz", "").statusCode() == 200);
            assertThat(api.column("/v1/jobs", "id")).containsExactly(sound);
            assertNamed(site, "job|" + gapped + " is damaged, and was set aside: event 2 is missing");
            assertThat(api.text("/metrics")).contains("drover_actors_damaged 3");
            assertThat(api.send("GET", "/v1/jobs/" + gapped, "").statusCode()).isEqualTo(409);
        }
    }
}
