package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class JobSuspensionIT {
    @Test
    void aJobIsSuspendedOrRunningOnlyOnceItsSupervisorHasMadeItSo() throws IOException {
        try (Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            Path file = site.scratch.resolve("supervisor");
            String job = api.submit("echo $PPID > " + file + "; exec sleep 600");
            api.awaitJob(job, "running");
            eventually().until(() -> Files.exists(file) && Site.read(file).endsWith("\n"));
            long supervisor = Long.parseLong(Site.read(file).strip());

            for (boolean suspend : List.of(true, false)) {
                site.signal("STOP", supervisor);
                try {
                    site.drover("policy", "set", "SUSPEND=" + suspend, "CONTINUE=" + !suspend)
                            .ok();
                    eventually()
                            .until(() -> api.get("/v1/slots/local/1")
                                            .get("activity")
                                            .asText()
                                            .equals("suspended")
                                    == suspend);
                    eventually().untilAsserted(() -> {
                        JsonNode view = api.get("/v1/jobs/" + job);
                        assertThat(view.get("state").asText() + ": "
                                        + view.path("reason").asText())
                                .startsWith(suspend ? "running: being suspended: SUSPEND" : "suspended: being resumed");
                    });
                } finally {
                    site.signal("CONT", supervisor);
                }
                api.awaitJob(job, suspend ? "suspended" : "running");
            }
        }
    }
}
