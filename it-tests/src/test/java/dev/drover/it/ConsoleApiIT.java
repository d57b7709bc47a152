package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Servers;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What the web console needs of a server, with no browser: its files, login links, and lists from the newest. */
class ConsoleApiIT {
    private static final Pattern NEEDED = Pattern.compile("(?:from '|src=\"|href=\")([^'\"]+)");

    private static Servers cluster;
    private static Api admin;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        cluster = new Servers();
        cluster.start(1, 0);
        admin = cluster.all.get(0).api();
    }

    @AfterAll
    static void down() {
        cluster.close();
    }

    private static Api user(String name, String role) {
        admin.post("/v1/users", Map.of("name", name, "role", role));
        return admin.withToken(
                admin.post("/v1/tokens", Map.of("user", name)).get("token").asText());
    }

    private static String secretOf(Api maker) {
        return maker.post("/v1/logins").get("token").asText();
    }

    private static HttpResponse<String> redeem(String secret) {
        return admin.withToken(secret).send("POST", "/v1/logins/redeem", "");
    }

    @Test
    void thePageAndAllThatItImportsAreServedToAnyoneUnderAStrictPolicy() {
        Api anyone = admin.withToken(null);
        List<URI> files = new ArrayList<>(List.of(URI.create("/")));
        for (int i = 0; i < files.size(); i++) {
            URI file = files.get(i);
            assertThat(file.getAuthority()).as("the host of %s", file).isNull();
            HttpResponse<String> answer = anyone.send("GET", file.getPath(), "");
            assertThat(answer.statusCode()).as("%s", file).isEqualTo(200);
            assertThat(answer.headers().firstValue("Content-Security-Policy").orElseThrow())
                    .contains(
                            "default-src 'none'",
                            "script-src 'self';",
                            "frame-ancestors 'none'",
                            "trusted-types 'none'")
                    .doesNotContainPattern("(?<!style-src-elem 'self' ')unsafe|\\*");
            NEEDED.matcher(answer.body())
                    .results()
                    .map(found -> file.resolve(found.group(1)))
                    .filter(needed -> !files.contains(needed))
                    .forEach(files::add);
        }
        assertThat(files).extracting(URI::getPath).contains("/console/console.css", "/console/pages/timeline.js");

        HttpResponse<String> script = anyone.send("GET", "/console/main.js", "");
        assertThat(script.headers().firstValue("Content-Type").orElseThrow()).startsWith("text/javascript");
        String tag = script.headers().firstValue("ETag").orElseThrow();
        assertThat(anyone.send("GET", "/console/main.js", "", "If-None-Match", tag)
                        .statusCode())
                .isEqualTo(304);
        for (String absent : List.of("/console/absent.js", "/console/..%2Fhttp%2FApi.class")) {
            assertThat(anyone.send("GET", absent, "").statusCode()).isEqualTo(404);
        }
    }

    @Test
    void theCommandPrintsALinkThatWorksOnce() {
        String page = cluster.all.get(0).url() + "/#login=";
        String link = cluster.client.drover("console").ok().strip();
        assertThat(link).startsWith(page);
        String secret = link.substring(page.length());
        Api browser =
                admin.withToken(Api.parse(redeem(secret).body()).get("token").asText());
        assertThat(browser.get("/v1/whoami")).isEqualTo(admin.get("/v1/whoami"));

        HttpResponse<String> again = redeem(secret);
        assertThat(again.statusCode()).isEqualTo(401);
        assertThat(again.body()).contains("drover console");
    }

    @Test
    void aLinkGivesNoMoreThanTheTokenThatMadeIt() {
        user("olga", "operator");
        JsonNode brief = admin.post("/v1/tokens", Map.of("user", "olga", "lifetimeSeconds", 600));
        Api olga = admin.withToken(brief.get("token").asText());
        String secret = secretOf(olga);
        assertThat(admin.withToken(secret).send("GET", "/v1/jobs", "").statusCode())
                .isEqualTo(403);
        assertThat(Stream.generate(() -> secret)
                        .limit(8)
                        .parallel()
                        .map(ConsoleApiIT::redeem)
                        .filter(answer -> answer.statusCode() == 201))
                .singleElement()
                .satisfies(answer ->
                        assertThat(Api.parse(answer.body()).get("expiresAt")).isEqualTo(brief.get("expiresAt")));

        String orphan = secretOf(olga);
        admin.send("DELETE", "/v1/tokens/" + brief.get("id").asText(), "");
        assertThat(redeem(orphan).statusCode()).isEqualTo(401);
    }

    @Test
    void aLinkFromAHostsSocketGivesASessionThatEndsWithTheHostsCredential() {
        user("otto", "operator");
        String credential = Secrets.next();
        String invitation = JoinToken.parse(
                        admin.post("/v1/invitations").get("token").asText())
                .secret();
        admin.withToken(invitation).post("/v1/agents/desk/join", Map.of("credentialSha256", Secrets.hash(credential)));
        JsonNode voucher = admin.withToken(credential).post("/v1/agents/desk/users/otto/token");
        Api vouched = admin.withToken(voucher.get("token").asText());
        JsonNode session = Api.parse(redeem(secretOf(vouched)).body());
        assertThat(admin.withToken(session.get("token").asText())
                        .send("POST", "/v1/logins", "")
                        .statusCode())
                .as("a second session, which would outlive a sign-out")
                .isEqualTo(403);
        assertThat(admin.withToken(session.get("token").asText()).get("/v1/whoami"))
                .isEqualTo(vouched.get("/v1/whoami"));

        String orphan = secretOf(vouched);
        admin.post("/v1/hosts/desk/revoke");
        assertThat(admin.withToken(session.get("token").asText())
                        .send("GET", "/v1/whoami", "")
                        .statusCode())
                .isEqualTo(401);
        assertThat(redeem(orphan).statusCode()).isEqualTo(401);
    }

    @Test
    void jobsArePagedFromTheNewest() {
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            ids.add(0, admin.submit("true"));
            if (i % 2 == 0) {
                admin.post("/v1/jobs/" + ids.get(0) + "/cancel");
            }
        }
        for (String filter : List.of("", "&state=queued,cancelled", "&finishedWithinSeconds=600")) {
            assertThat(admin.column("/v1/jobs?order=newest&limit=5" + filter, "id"))
                    .isEqualTo(ids);
        }
        assertThat(admin.send("GET", "/v1/jobs?order=latest", "").body()).contains("oldest or newest");
    }
}
