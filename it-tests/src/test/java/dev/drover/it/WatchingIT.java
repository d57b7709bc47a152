package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator watches a cluster with: metrics, logs, top and completion. */
@Tag("full")
class WatchingIT {
    @Test
    void metricsLogsAndTopTellOfTheWork() throws IOException {
        try (Site site = new Site()) {
            site.environment.put("DROVER_LOG_FORMAT", "json");
            Api api = site.start("--cpus", "1", "--libvirt", "off").api();
            String running = api.submit("exec sleep 600");
            api.awaitJob(running, "running");
            api.submit("true");
            site.drover(
                            "lockspace",
                            "create",
                            "san",
                            site.scratch.resolve("san").toString(),
                            "--io-timeout",
                            "1s")
                    .ok();
            site.drover("lockspace", "join", "san").ok();

            eventually()
                    .untilAsserted(() -> assertThat(api.text("/metrics"))
                            .contains(
                                    "drover_queue_depth{queue=\"default\"} 1",
                                    "drover_hosts{state=\"up\"} 1",
                                    "drover_dispatch_latency_seconds_count{kind=\"job\"} 1",
                                    "drover_link_rtt_seconds{host=\"local\"}",
                                    "drover_lease_renewal_age_seconds{host=\"local\",lockspace=\"san\"}",
                                    "drover_catalog_lag_events 0")
                            .containsPattern("drover_journal_latency_seconds_count [1-9]"));
            String metrics = api.text("/metrics");
            assertThat(metrics.lines()).allMatch(line -> line.startsWith("# ") || line.startsWith("drover_"));
            Path rules = Path.of("../deploy/alerts.yml").toAbsolutePath();
            site.run(List.of("promtool", "check", "rules", rules.toString())).ok();
            assertThat(Pattern.compile("drover_\\w+").matcher(Site.read(rules)).results())
                    .allMatch(name -> metrics.contains("\n" + name.group()));

            assertThat(site.drover("top").ok()).contains("Jobs:  1 in slots, 1 waiting", "job/" + running);
            for (String log : List.of("server", "agent")) {
                assertThat(Site.read(site.data.resolve("log/" + log + ".log"))
                                .lines()
                                .map(line ->
                                        Api.parse(line).get("formattedMessage").asText()))
                        .anyMatch(message -> message.contains("local"));
            }

            site.environment.put("DROVER_DATABSE_URL", "postgresql://nowhere");
            assertThat(site.local("server").err()).contains("DROVER_DATABSE_URL", "Did you mean DROVER_DATABASE_URL?");
            site.environment.remove("DROVER_DATABSE_URL");

            Files.writeString(
                    site.scratch.resolve("completion"),
                    site.drover("completion", "bash").ok());
            assertThat(site.run(List.of("bash", "-c", """
                    . ./completion
                    try() { COMP_WORDS=(drover "$@") COMP_CWORD=$# COMPREPLY=(); _drover; echo "${COMPREPLY[*]}"; }
                    try sche; try vm snapshot re; try job submit --cpus 2 --wall; try job submit scr""")).ok()).isEqualTo("scheduler\nrevert\n--walltime\n\n");
        }
    }
}
