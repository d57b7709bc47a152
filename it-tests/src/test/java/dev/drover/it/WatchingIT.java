package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Pane;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
        }
    }

    @Test
    void topFollowsTheWindowAndTheServerAndGivesTheTerminalBack() throws IOException {
        try (Site site = new Site();
                Pane pane = new Pane(site, "sh")) {
            Api api = site.start("--cpus", "1", "--libvirt", "off").api();
            String settings = pane.settings();
            pane.run("drover top; echo top exited $?").await("Hosts: 1 up", "Jobs:  0 in slots");
            assertThat(pane.fact("alternate_on") + pane.fact("cursor_flag")).isEqualTo("10");
            String job = api.submit("exec sleep 600");
            pane.await("Jobs:  1 in slots", "job/" + job, "CPU-TIME");

            pane.resize(40, 6);
            eventually()
                    .untilAsserted(() -> assertThat(pane.screen())
                            .startsWith("Hosts: 1 up")
                            .containsPattern("HOST .*\\.\\.\\.\n")
                            .doesNotContain("SLOT"));
            pane.resize(80, 24);
            pane.await("job/" + job, "CPU-TIME");

            site.kill("server");
            pane.await("No answer from", "address.", "Trying again");
            site.local("up").ok();
            pane.await("job/" + job).keys("q").await("top exited 0");
            assertRestored(pane, settings);

            pane.run("drover top; echo top exited $?").await("job/" + job);
            site.signal("STOP", site.pid("server"));
            try {
                pane.keys("C-c").await("top exited 0");
            } finally {
                site.signal("CONT", site.pid("server"));
            }
            assertRestored(pane, settings);

            pane.run("sh -c 'echo $$ >pid; exec drover top'; echo top exited $?")
                    .await("job/" + job);
            site.signal(
                    "TERM",
                    Long.parseLong(Site.read(site.scratch.resolve("pid")).strip()));
            pane.await("top exited 143");
            assertRestored(pane, settings);

            pane.run("TERM=dumb drover top; echo top exited $?").await("job/" + job, "top exited 0");
        }
    }

    private static void assertRestored(Pane pane, String settings) {
        assertThat(pane.screen()).contains("drover top").doesNotContain("Hosts:", "Exception");
        assertThat(pane.fact("alternate_on") + pane.fact("cursor_flag")).isEqualTo("01");
        assertThat(pane.settings()).isEqualTo(settings);
    }

    @Test
    void aFollowOfEventsOutlastsTheServerAndEndsQuietly() throws IOException {
        try (Site site = new Site();
                Pane pane = new Pane(site, "bash --norc")) {
            Api api = site.start("--cpus", "1", "--libvirt", "off").api();
            pane.run("drover events -f --after 0 | tee seen; echo events exited $?")
                    .await("host local");
            api.awaitJob(api.submit("true"), "succeeded");
            site.kill("server");
            site.local("up").ok();
            api.awaitJob(api.submit("false"), "failed");
            String all = site.drover("events").ok();
            eventually()
                    .untilAsserted(() ->
                            assertThat(Site.read(site.scratch.resolve("seen"))).startsWith(all));
            assertThat(all).contains("succeeded", "failed").doesNotContain("\033");
            pane.keys("C-c").await("ready>");
            assertThat(pane.screen()).doesNotContain("Exception");

            // With the C library's translations installed, the system's word for a broken pipe is then not English.
            site.environment.put("LANGUAGE", "de");
            Result piped = site.run(List.of(
                    "bash",
                    "-c",
                    "exec > >(:); wait $!; \"$0\" events -f --after 0",
                    System.getProperty("drover.distribution") + "/bin/drover"));
            assertThat(piped).isEqualTo(new Result(141, "", ""));
        }
    }

    @Test
    void colourIsOnlyForATerminalThatWantsIt() throws IOException {
        try (Site site = new Site();
                Pane pane = new Pane(site, "sh")) {
            site.start("--cpus", "4", "--libvirt", "off").environment.put("TERM", "xterm");
            String demo = "drover demo --data-dir '" + site.data + "'; echo demo exited $?";
            assertThat(pane.run(demo).await("job running", "demo exited 0").hasColour())
                    .isTrue();
            assertThat(pane.run("NO_COLOR=1 " + demo)
                            .await("job running", "demo exited 0")
                            .hasColour())
                    .isFalse();
            Result piped = site.local("demo");
            assertThat(piped.ok() + piped.err()).contains("job running").doesNotContain("\033");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        bash --norc | source <(drover completion bash)
        zsh -f      | autoload compinit; compinit -u -D; source <(drover completion zsh)
        zsh -f      | drover completion zsh >_drover; fpath+=$PWD; autoload compinit; compinit -u -D
        """)
    void tabCompletesCommandsOptionsChoicesAndFiles(String shell, String setUp) throws IOException {
        try (Site site = new Site();
                Pane pane = new Pane(site, shell)) {
            Files.createFile(site.scratch.resolve("script.sh"));
            pane.run(setUp + "; echo loaded $?").await("loaded 0");
            for (String line : List.of(
                    "sche|duler",
                    "--vers|ion",
                    "vm snapshot re|vert",
                    "job submit --cpus 2 --wall|time",
                    "job list -o j|son",
                    "vm create --placement p|ack",
                    "job submit scr|ipt.sh",
                    "job submit -- cat scr|ipt.sh",
                    "completion z|sh")) {
                pane.keys("C-u", "drover " + line.substring(0, line.indexOf('|')), "Tab")
                        .await("ready> drover " + line.replace("|", ""));
            }
        }
    }
}
