package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Inboxes;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class NoticesIT {
    private static Map<String, Object> asking(String events, String... mail) {
        return Map.of("events", List.of(events.split(",", -1)), "mail", List.of(mail));
    }

    private static String finding(Api api, String check) {
        return api.list("/v1/doctor").stream()
                .filter(finding -> finding.get("check").asText().equals(check))
                .map(finding -> finding.get("level").asText() + ": "
                        + finding.get("found").asText())
                .collect(Collectors.joining());
    }

    private static void awaitAllSent(Api api) {
        // A list waits until the catalog, and so the notices, have all that has happened.
        api.list("/v1/hosts");
        eventually()
                .untilAsserted(() -> assertThat(api.text("/metrics"))
                        .contains(
                                "drover_notices_waiting{channel=\"mail\"} 0",
                                "drover_notices_waiting{channel=\"webhook\"} 0"));
    }

    private static void execute(Servers servers, String sql) throws SQLException {
        try (Connection database = servers.client.database();
                Statement statement = database.createStatement()) {
            statement.execute(sql);
        }
    }

    @Test
    void mailOutlastsADeadMailServerAndAKill() throws Exception {
        try (Servers servers = new Servers();
                Inboxes inboxes = new Inboxes(servers)) {
            servers.start(1, 1);
            Servers.Server server = servers.all.get(0);
            Api api = server.api();
            String failed = api.submit("exit 3", "name", "solve", "notices", asking("begin,end", "nobody", "ada"));
            String array = api.submit("true", "array", Map.of("indices", "1-5"), "notices", asking("end"));
            api.awaitJob(api.submit("false"), "failed");
            String owner = api.awaitJob(array, "succeeded").get("owner").asText();

            eventually().untilAsserted(() -> assertThat(inboxes.posted()).contains(failed + " fail", array + " end"));
            eventually()
                    .untilAsserted(() -> assertThat(finding(api, "mail"))
                            .startsWith("fault")
                            .contains("Connection refused", "waiting: 5"));
            assertThat(api.text("/metrics"))
                    .contains("drover_notices_up{channel=\"mail\"} 0", "drover_notices_up{channel=\"webhook\"} 1");

            server.kill();
            inboxes.startMailServer();
            server.start();
            server.awaitReady();
            awaitAllSent(api);

            assertThat(inboxes.mail)
                    .containsExactlyInAnyOrder(
                            "ada@example.org Job " + failed + " (solve) began",
                            "ada@example.org Job " + failed + " (solve) failed",
                            owner + "@example.org Array " + array + " succeeded");
            assertThat(inboxes.posted()).containsExactlyInAnyOrder(failed + " begin", failed + " fail", array + " end");
            assertThat(inboxes.posts)
                    .anyMatch(post -> post.at("/counts/succeeded").asInt() == 5);
            assertThat(finding(api, "mail")).startsWith("warning").contains("nobody@example.org", "dropped: 2");
        }
    }

    @Test
    @Tag("full")
    void twoServersTellOnceOfJobsLimitsAndAHostAndARebuildTellsNothing() throws Exception {
        try (Servers servers = new Servers();
                Inboxes inboxes = new Inboxes(servers)) {
            inboxes.startMailServer();
            servers.start(2, 2);
            Api api = servers.all.get(0).api();
            servers.hosts.get(1).kill();
            eventually().until(() -> api.list("/v1/hosts?state=up").size() == 1);
            String slow = api.submit(
                    "exec sleep 600", "walltimeSeconds", 50, "notices", asking("limit-50,limit-80,fail", "ada"));
            List<String> mail = new ArrayList<>(List.of("ops@example.org Host h2 failed"));
            Stream.of("has used 50% of its walltime", "has used 80% of its walltime", "failed")
                    .forEach(words -> mail.add("ada@example.org Job " + slow + " " + words));
            for (int i = 0; i < 40; i++) {
                // They end long before their limit.
                String id = servers.all
                        .get(i % 2)
                        .api()
                        .submit("true", "walltimeSeconds", 30, "notices", asking("end,limit-90", "ada"));
                mail.add("ada@example.org Job " + id + " succeeded");
            }
            eventually().untilAsserted(() -> assertThat(inboxes.mail).containsAll(mail));
            awaitAllSent(api);

            servers.all.forEach(Servers.Server::kill);
            int port = Servers.freePort();
            Servers.Server first = servers.all.get(0);
            Site.Spawned rebuilding = first.site.launch(
                    "server",
                    Stream.concat(servers.serverFlags.stream(), Stream.of("--rebuild-catalog", "--port=" + port))
                            .toList());
            eventually()
                    .untilAsserted(
                            () -> assertThat(Site.read(rebuilding.log())).contains("Rebuilt the catalog", "Serving"));
            awaitAllSent(new Api(
                    "http://127.0.0.1:" + port,
                    Site.read(first.site.data.resolve("server/admin.token")).strip()));

            assertThat(inboxes.mail).containsExactlyInAnyOrderElementsOf(mail);
            assertThat(inboxes.posts).hasSameSizeAs(mail);
            assertThat(inboxes.posted()).contains("h2 fail", slow + " limit-80");
        }
    }

    @Test
    @Tag("full")
    void aHangingMailServerAndOneUsersFloodHoldUpNothingElse() throws Exception {
        try (Servers servers = new Servers();
                Inboxes inboxes = new Inboxes(servers)) {
            servers.start(1, 0);
            Servers.Server server = servers.all.get(0);
            Api api = server.api();
            api.post("/v1/users", Map.of("name", "bob", "role", "user"));
            Api bob = api.withToken(
                    api.post("/v1/tokens", Map.of("user", "bob")).get("token").asText());
            String[] ten = IntStream.range(0, 10).mapToObj(i -> "many" + i).toArray(String[]::new);
            String own;
            try (ServerSocket hanging = new ServerSocket(inboxes.mailPort, 50, InetAddress.getLoopbackAddress())) {
                for (int i = 0; i < 510; i++) {
                    api.post("/v1/jobs/" + api.submit("true", "notices", asking("end", ten)) + "/cancel");
                }
                own = bob.submit("true", "notices", asking("end"));
                bob.post("/v1/jobs/" + own + "/cancel");
                eventually().until(() -> inboxes.posted().size() == 511);
                assertThat(finding(api, "mail")).contains("sent: 0; waiting: 5001; dropped: 100");
                // It dies while it has the channel.
                server.kill();
            }
            inboxes.startMailServer();
            server.start();
            server.awaitReady();
            eventually().until(() -> inboxes.mail.size() >= 190);
            assertThat(List.copyOf(inboxes.mail).subList(0, 2))
                    .contains("bob@example.org Job " + own + " was cancelled");

            // The rest go at the rate, and are dropped once they are a day old.
            eventually().during(Duration.ofSeconds(10)).until(() -> inboxes.mail.size() < 250);
            execute(servers, "UPDATE notice SET made_at = made_at - interval '25 hours'");
            awaitAllSent(api);
            assertThat(inboxes.mail).hasSizeLessThan(250);
            assertThat(finding(api, "mail")).contains("within a day");
        }
    }

    @Test
    @Tag("full")
    void aSiteWithNoChannelTakesTheRequestAndStoresNothing() throws Exception {
        try (Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            String timed = api.submit("exec sleep 600", "walltimeSeconds", 600, "notices", asking("begin,limit-50"));
            api.awaitJob(timed, "running");
            api.list("/v1/jobs");
            try (Connection database = site.database();
                    Statement statement = database.createStatement();
                    ResultSet rows = statement.executeQuery(
                            "SELECT FROM notice UNION ALL SELECT FROM notice_channel UNION ALL SELECT FROM stopwatch")) {
                assertThat(rows.next()).isFalse();
            }
            assertThat(api.column("/v1/doctor", "check")).doesNotContain("mail", "webhook", "notices");
        }
    }
}
