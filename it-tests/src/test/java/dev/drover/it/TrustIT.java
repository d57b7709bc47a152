package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.SharedSite;
import dev.drover.it.rig.Site;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Who gets a secret, a token or an account, on a machine that has other users. */
class TrustIT {
    /** Notes all that it is sent, in the clear or not. */
    private static final String IMPOSTOR = """
            import socket, sys, time
            port = socket.socket()
            port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            end = time.time() + 60
            while time.time() < end:
                try:
                    port.bind(("127.0.0.1", int(sys.argv[1])))
                    break
                except OSError:
                    pass
            port.listen()
            port.settimeout(60)
            with open("heard", "ab", 0) as heard:
                while time.time() < end:
                    with port.accept()[0] as caller:
                        heard.write(caller.recv(65536).hex().encode() + b"\\n")
            """;

    private static SharedSite shared;
    private static Site site;
    private static Api admin;

    @BeforeAll
    static void up() throws IOException {
        SharedSite.assumeRoot();
        shared = new SharedSite();
        site = shared.site;
        admin = site.start("--libvirt", "off").api();
    }

    @AfterAll
    static void down() throws IOException {
        if (shared != null) {
            shared.close();
        }
    }

    private static int status(Api api) {
        return api.send("GET", "/v1/whoami", "").statusCode();
    }

    private static HttpResponse<String> vouch(Api host, String name, String account) {
        return host.send("POST", "/v1/agents/" + name + "/users/" + account + "/token", "");
    }

    @Test
    void whoeverTakesAServersPortLearnsNoSecret() throws IOException {
        String held = admin.submit("true", "held", true);
        Api browser = admin.withToken(
                admin.withToken(admin.post("/v1/logins").get("token").asText())
                        .post("/v1/logins/redeem")
                        .get("token")
                        .asText());
        assertThat(status(browser)).isEqualTo(200);
        Path heard = shared.home("bob").resolve("heard");
        Files.writeString(shared.home("bob").resolve("impostor.py"), IMPOSTOR);
        long impostor = Long.parseLong(shared.as(
                        "bob",
                        "python3 impostor.py "
                                + admin.request("/").build().uri().getPort() + " >/dev/null 2>&1 & echo $!")
                .ok()
                .strip());
        // A request that is under way when the server dies is sent again by the JDK itself.
        CompletableFuture<Result> waiting = CompletableFuture.supplyAsync(
                () -> site.drover("job", "wait", "--timeout", "1m", held), task -> new Thread(task).start());
        try {
            site.drover("job", "show", held).ok();
            site.drover("job", "show", held).ok();
            site.kill("server");
            eventually()
                    .until(() ->
                            Files.exists(heard) && Files.readAllLines(heard).size() >= 3);
            assertThat(site.drover("job", "list").err()).contains("was told nothing");
            assertThat(Files.readAllLines(heard))
                    .as("only the first messages of TLS")
                    .allMatch(line -> line.isEmpty() || line.startsWith("1603"));
        } finally {
            site.signal("KILL", impostor);
            site.local("up").ok();
        }
        assertThat(status(browser)).as("what a browser sent meanwhile").isEqualTo(401);
        admin.post("/v1/jobs/" + held + "/release");
        waiting.join().ok();
    }

    @Test
    void systemServerAndExpiredAccountsGetNoTokenUnlessAnAdminAddsThem() {
        assertThat(shared.as("ann", "drover whoami").ok()).contains("ann has the role user");
        for (String account : List.of("svc", "gone")) {
            assertThat(shared.as(account, "drover whoami").err())
                    .contains("is a system account, or has expired", "drover user add " + account);
        }

        String credential = Secrets.next();
        admin.withToken(JoinToken.parse(
                                admin.post("/v1/invitations").get("token").asText())
                        .secret())
                .send("POST", "/v1/agents/other/join", Api.write(Map.of("credentialSha256", Secrets.hash(credential))));
        Api other = admin.withToken(credential);
        assertThat(vouch(other, "other", "root").body()).contains("--hosts local,other");
        for (String account : List.of("svc", "gone")) {
            Api claimed =
                    admin.withToken(Api.parse(vouch(other, "other", account).body())
                            .get("token")
                            .asText());
            assertThat(claimed.awaitJob(claimed.submit("true"), "failed")
                            .get("reason")
                            .asText())
                    .as("whatever one host says")
                    .contains("no admin has added it");
        }

        site.drover("user", "add", "svc", "--hosts", "local").ok();
        site.drover("user", "add", "svc").ok();
        assertThat(shared.as("svc", "drover job logs $(drover job submit --wait -- id -un)")
                        .ok())
                .isEqualTo("svc\n");
        assertThat(vouch(other, "other", "svc").statusCode()).isEqualTo(403);
    }

    @Test
    void revokingATokenRevokesWhatWasMadeWithIt() {
        admin.post("/v1/users", Map.of("name", "olga", "role", "operator"));
        JsonNode first = admin.post("/v1/tokens", Map.of("user", "olga"));
        Api sibling = admin.withToken(
                admin.post("/v1/tokens", Map.of("user", "olga")).get("token").asText());
        Api child = admin.withToken(admin.withToken(first.get("token").asText())
                .post("/v1/tokens")
                .get("token")
                .asText());
        Api grandchild = admin.withToken(child.post("/v1/tokens").get("token").asText());
        Api console = admin.withToken(
                admin.withToken(child.post("/v1/logins").get("token").asText())
                        .post("/v1/logins/redeem")
                        .get("token")
                        .asText());
        String invitation = child.post("/v1/invitations").get("id").asText();

        assertThat(child.send("DELETE", "/v1/tokens/" + first.get("id").asText(), "")
                        .body())
                .contains("would be revoked with it");
        admin.send("DELETE", "/v1/tokens/" + first.get("id").asText(), "");
        assertThat(Stream.of(child, grandchild, console, sibling).map(TrustIT::status))
                .containsExactly(401, 401, 401, 200);
        assertThat(admin.column("/v1/invitations", "id")).doesNotContain(invitation);
    }

    @Test
    void keysAreReplacedUnderRunningWorkAndTheAgentFollows() throws IOException, SQLException {
        Api ann = shared.api("ann");
        String job = ann.submit("until [ -e go ]; do sleep 0.2; done");
        admin.awaitJob(job, "running");
        Path authority = site.data.resolve("server/ca.pem");
        String old = Site.read(authority);
        List<String> before = keys();

        site.drover("keys", "rotate").ok();
        eventually()
                .ignoreException(UncheckedIOException.class)
                .until(() -> !Site.read(authority).equals(old) && status(admin) == 200);
        assertThat(keys()).doesNotContainAnyElementsOf(before);
        assertThat(status(ann)).isEqualTo(401);
        eventually()
                .untilAsserted(() -> assertThat(Site.read(site.data.resolve("agent/enrolment.json")))
                        .doesNotContain(old.lines().toList().get(3))
                        .contains(Site.read(authority).lines().toList().get(3)));
        shared.as("ann", "touch go && drover job wait " + job).ok();
        assertThat(admin.get("/v1/jobs/" + job).get("attempt").asInt()).isEqualTo(1);
    }

    private static List<String> keys() throws SQLException {
        try (Connection database = site.database();
                Statement statement = database.createStatement();
                ResultSet row = statement.executeQuery(
                        "SELECT remoting_key, authority_key, signing_key FROM cluster, host_credential WHERE host = 'local'")) {
            assertThat(row.next()).isTrue();
            return List.of(row.getString(1), row.getString(2), row.getString(3));
        }
    }
}
