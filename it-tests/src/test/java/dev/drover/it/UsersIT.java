package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Roles, tokens and what one user may learn of another, on two servers and a host. */
class UsersIT {
    private static final String SECRET = "hush4711";
    private static final String SELF = System.getProperty("user.name");
    private static final List<String> ROLES = List.of("viewer", "user", "operator", "admin");

    /** Who may use each route. The scheduler is paused before it is resumed. */
    private static final String TABLE = """
            anyone GET /healthz /readyz /v1/sign-in
            anyone POST /v1/sign-in /v1/sign-in/finish
            viewer POST /v1/sign-out
            viewer GET /v1/trends /v1/scheduler/unplaceable
            user POST /v1/job-files
            invited POST /v1/agents/{host}/join
            agent POST /v1/agents/{host}/users/{name}/token
            agent GET /v1/agents/{host} /v1/agents/{host}/link /v1/agents/{host}/images/{sha256}
            viewer GET /metrics /v1/openapi.json /v1/whoami /v1/events /v1/scheduler /v1/tokens
            viewer GET /v1/jobs /v1/jobs/{id} /v1/jobs/{id}/wait /v1/jobs/{id}/events /v1/jobs/{id}/logs
            viewer GET /v1/vms /v1/vms/{id} /v1/vms/{id}/wait /v1/vms/{id}/events /v1/vms/{id}/console-log
            viewer GET /v1/images /v1/images/{name} /v1/policies /v1/policies/{target}
            viewer GET /v1/hosts /v1/hosts/{host} /v1/hosts/{host}/events
            viewer GET /v1/slots /v1/slots/{host}/{number} /v1/slots/{host}/{number}/events
            viewer GET /v1/networks /v1/networks/{name} /v1/networks/{name}/addresses /v1/datastores /v1/vms/{id}/snapshots
            viewer POST /v1/tokens /v1/logins
            login POST /v1/logins/redeem
            agent PUT /v1/agents/{host}/vms/{id}/saved-disks/{number}
            user GET /v1/jobs/{id}/why /v1/vms/{id}/why
            user POST /v1/vms/{id}/reboot /v1/vms/{id}/suspend /v1/vms/{id}/resume /v1/vms/{id}/hold /v1/vms/{id}/release
            user POST /v1/vms/{id}/resize /v1/vms/{id}/migrate /v1/vms/{id}/save-disk /v1/vms/{id}/console-input
            user POST /v1/vms/{id}/snapshots /v1/vms/{id}/snapshots/{name}/revert
            user DELETE /v1/vms/{id}/snapshots/{name} /v1/jobs/{id}/sessions/{name}
            user POST /v1/jobs/{id}/signal /v1/jobs/{id}/sessions /v1/jobs/{id}/sessions/{name}/input
            user GET /v1/jobs/{id}/sessions/{name}/wait
            operator GET /v1/doctor
            operator POST /v1/queues/{name}/alter /v1/quotas/{name}/alter
            operator POST /v1/networks /v1/hosts/{host}/wake
            operator DELETE /v1/networks/{name} /v1/lockspaces/{name}
            viewer GET /v1/lockspaces /v1/lockspaces/{name} /v1/lockspaces/{name}/events /v1/leases /v1/leases/{lockspace}/{name}
            operator POST /v1/lockspaces /v1/lockspaces/{name}/set-fencing /v1/leases
            operator POST /v1/hosts/{host}/join-lockspaces /v1/hosts/{host}/leave-lockspaces
            viewer GET /v1/queues /v1/queues/{name} /v1/quotas /v1/quotas/{name} /v1/settings /v1/usage
            user POST /v1/jobs/{id}/alter /v1/jobs/{id}/requeue
            operator POST /v1/queues /v1/settings
            operator PUT /v1/queues/{name} /v1/quotas/{name}
            operator DELETE /v1/queues/{name}
            admin GET /v1/audit
            user GET /v1/inputs/{sha256} /v1/jobs/{id}/parcels /v1/jobs/{id}/outputs
            user PUT /v1/inputs/{sha256}
            user DELETE /v1/jobs/{id}/outputs
            agent GET /v1/agents/{host}/jobs/{id}/attempts/{number}/inputs
            agent PUT /v1/agents/{host}/jobs/{id}/attempts/{number}/outputs
            operator POST /v1/hosts/{host}/note
            viewer DELETE /v1/tokens/{id}
            user POST /v1/jobs /v1/jobs/{id}/cancel /v1/jobs/{id}/hold /v1/jobs/{id}/release /v1/images
            user POST /v1/vms /v1/vms/{id}/start /v1/vms/{id}/stop /v1/vms/{id}/delete
            user DELETE /v1/vms/{id} /v1/images/{name}
            operator POST /v1/hosts/{host}/drain /v1/hosts/{host}/resume /v1/hosts/{host}/declare-off
            operator POST /v1/hosts/{host}/label /v1/scheduler/pause /v1/scheduler/resume
            operator POST /v1/hosts/{host}/revoke /v1/invitations
            operator GET /v1/invitations
            operator PUT /v1/policies/{target}
            operator DELETE /v1/invitations/{id} /v1/hosts/{host} /v1/policies/{target}
            admin GET /v1/users /v1/users/{name} /v1/shut-out
            admin POST /v1/users /v1/users/{name}/set-role /v1/users/{name}/shut-out
            admin DELETE /v1/users/{name}
            user POST /v1/images/{name}/share /v1/images/{name}/unshare
            operator POST /v1/jobs/{id}/suspend /v1/jobs/{id}/resume /v1/reservations /v1/resources
            operator POST /v1/accounts /v1/accounts/{name}/alter /v1/accounts/{name}/members
            viewer GET /v1/accounts /v1/accounts/{name} /v1/accounts/{name}/events /v1/users/{name}/accounts
            viewer GET /v1/reservations /v1/reservations/{name} /v1/reservations/{name}/events
            viewer GET /v1/resources /v1/resources/{name} /v1/resources/{name}/events
            operator DELETE /v1/accounts/{name} /v1/reservations/{name} /v1/resources/{name}
            operator PUT /v1/resources/{name}
            user POST /v1/vms/{id}/alter /v1/vms/{id}/disks /v1/vms/{id}/nics /v1/vms/{id}/move /v1/vms/{id}/backups
            user DELETE /v1/vms/{id}/disks/{number} /v1/vms/{id}/nics/{mac}
            user PUT /v1/vms/{id}/cdroms/{number} /v1/vms/{id}/firewalls
            user GET /v1/vms/{id}/vnc /v1/vms/{id}/ssh /v1/vms/{id}/screenshot /v1/vms/{id}/backups/{number}
            user GET /v1/images/{name}/content
            agent GET /v1/agents/{host}/streams/{ticket}
            viewer GET /v1/volumes /v1/volumes/{name} /v1/firewalls /v1/firewalls/{name} /v1/templates /v1/templates/{name}
            user POST /v1/volumes /v1/firewalls /v1/firewalls/{name}/alter /v1/templates
            user DELETE /v1/volumes/{name} /v1/firewalls/{name} /v1/templates/{name}
            operator POST /v1/networks/{name}/set-users /v1/leases/{lockspace}/{name}/set-users
            operator DELETE /v1/leases/{lockspace}/{name}
            admin POST /v1/keys/rotate
            """;

    private static final Map<String, Api> BY_ROLE = new HashMap<>();
    private static Servers servers;
    private static Api admin;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        servers = new Servers();
        servers.start(2, 1);
        admin = servers.all.get(0).api();
        ROLES.forEach(role -> BY_ROLE.put(role, add("some-" + role, role)));
    }

    @AfterAll
    static void down() {
        servers.close();
    }

    private static Api add(String name, String role) {
        admin.post("/v1/users", Map.of("name", name, "role", role));
        return admin.withToken(
                admin.post("/v1/tokens", Map.of("user", name)).get("token").asText());
    }

    private static Api invited(Map<String, Object> spec) {
        return admin.withToken(
                JoinToken.parse(admin.post("/v1/invitations", spec).get("token").asText())
                        .secret());
    }

    private static HttpResponse<String> join(Api invited, String host, String credential) {
        return invited.send(
                "POST",
                "/v1/agents/" + host + "/join",
                Api.write(Map.of("credentialSha256", Secrets.hash(credential))));
    }

    private static Api joinByHand(String host) {
        String credential = Secrets.next();
        assertThat(join(invited(Map.of()), host, credential).statusCode()).isEqualTo(204);
        return admin.withToken(credential);
    }

    private static Api vouch(Api host, String name, String account) {
        return admin.withToken(voucher(host, name, account));
    }

    private static String voucher(Api host, String name, String account) {
        return host.post("/v1/agents/" + name + "/users/" + account + "/token")
                .get("token")
                .asText();
    }

    private static int status(Api api, String method, String path) {
        return api.send(method, path, "").statusCode();
    }

    @Test
    void everyRouteAdmitsItsRoleAndThoseAboveAndNobodyElse() {
        Map<String, String> documented = new TreeMap<>();
        admin.get("/v1/openapi.json")
                .get("paths")
                .properties()
                .forEach(path -> path.getValue()
                        .properties()
                        .forEach(operation -> documented.put(
                                operation.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey(),
                                operation.getValue().path("x-role").asText())));
        Map<String, Api> callers = new HashMap<>(BY_ROLE);
        callers.put("agent", joinByHand("own"));
        callers.put("another host", joinByHand("other"));
        callers.put("invited", invited(Map.of()));
        callers.put("socket", vouch(callers.get("agent"), "own", "some-admin"));
        Map<String, String> tried = new TreeMap<>();
        for (String line : TABLE.lines().toList()) {
            List<String> row = List.of(line.split(" ", -1));
            for (String path : row.subList(2, row.size())) {
                tried.put(row.get(1) + " " + path, row.get(0));
                tryRoute(row.get(0), row.get(1), path, callers);
            }
        }
        assertThat(documented).isEqualTo(tried);
    }

    private static void tryRoute(String least, String method, String path, Map<String, Api> callers) {
        String url = path.replace("agents/{host}", "agents/own").replaceAll("\\{\\w+}", "999999")
                + (path.equals("/v1/events") ? "?follow=false" : "");
        assertThat(status(admin.withToken(null), method, url))
                .as("%s %s with no token", method, path)
                .isEqualTo(!least.equals("anyone") ? 401 : method.equals("GET") ? 200 : 404);
        callers.forEach((role, api) -> {
            boolean admitted = least.equals("anyone")
                    || least.equals(role)
                    || (role.equals("socket")
                            && List.of("viewer", "user").contains(least)
                            && !path.startsWith("/v1/tokens"))
                    || (ROLES.contains(least) && ROLES.indexOf(role) > ROLES.indexOf(least));
            // A body has it refused after its role is checked, since it would restart the servers or end the token.
            assertThat(api.send(method, url, path.matches("/v1/(keys/rotate|sign-out)") ? "x" : "")
                            .statusCode())
                    .as("%s %s as %s", method, path, role)
                    .isIn(admitted ? List.of(200, 201, 204, 400, 404) : List.of(403));
        });
    }

    @Test
    void anInvitationAdmitsOnlyWhomAndHowManyItSays() {
        Api two = invited(Map.of("hosts", 2));
        assertThat(join(two, "a1", "first").statusCode()).isEqualTo(204);
        assertThat(join(two, "a1", "first").statusCode()).as("a repeat").isEqualTo(204);
        assertThat(join(two, "a1", "second").body()).contains("has already joined", "drover host invite a1");
        assertThat(join(two, "a2", "first").statusCode()).isEqualTo(409);
        drover("host", "remove", "a1").ok();
        assertThat(join(two, "a1", "second").body()).contains("was revoked after");
        assertThat(drover("invitation", "list").ok()).contains("1/2");
        assertThat(join(two, "a2", "second").statusCode()).isEqualTo(204);
        assertThat(join(two, "a3", "third").body()).contains("used up");

        Api named = invited(Map.of("host", "a2"));
        assertThat(join(named, "a3", "third").body()).contains("is for a2");
        assertThat(join(named, "a2", "third").statusCode()).isEqualTo(204);
        assertThat(status(admin.withToken("second"), "GET", "/v1/agents/a2")).isEqualTo(401);

        Api withdrawn = invited(Map.of("host", "a4"));
        List<String> open = admin.column("/v1/invitations?limit=1", "id");
        drover("invitation", "revoke", open.get(open.size() - 1)).ok();
        assertThat(join(withdrawn, "a4", "fourth").body()).contains("expired, was revoked");
        Api brief = invited(Map.of("host", "a5", "lifetimeSeconds", 1));
        eventually().until(() -> status(brief, "POST", "/v1/agents/a5/join") == 401);
        assertThat(admin.column("/v1/invitations", "host")).doesNotContain("a2", "a4", "a5");
    }

    @Test
    void aSocketsTokenEndsOnEveryServerWithItsUserOrItsHost() {
        Api host = joinByHand("desk");
        add("una", "operator");
        for (List<String> end : List.of(
                List.of("user", "delete", "una"),
                List.of("user", "shut-out", "guest"),
                List.of("host", "revoke", "desk"))) {
            String account = end.get(2).replace("desk", "anybody");
            Api far = servers.all.get(1).api().withToken(voucher(host, "desk", account));
            eventually().until(() -> status(far, "GET", "/v1/whoami") == 200);
            assertThat(far.get("/v1/whoami").get("role").asText()).isEqualTo("user");
            CompletableFuture<Void> feed = follow(far, "/v1/events");

            drover(end.toArray(String[]::new)).ok();

            assertThat(status(host, "POST", "/v1/agents/desk/users/" + account + "/token"))
                    .isIn(401, 403);
            eventually().until(feed::isDone);
            assertThat(status(far, "GET", "/v1/whoami")).isEqualTo(401);
        }
        assertThat(drover("user", "list", "--shut-out").ok()).contains("una", "guest");
        add("guest", "viewer");
        assertThat(vouch(joinByHand("desk"), "desk", "guest")
                        .get("/v1/whoami")
                        .get("role")
                        .asText())
                .isEqualTo("viewer");
    }

    @Test
    void aHostGetsNoImageThatItsVmsDoNotUse() {
        String sha256 = Api.parse(admin.send("POST", "/v1/images?name=unused", "y".repeat(1 << 20))
                        .body())
                .get("sha256")
                .asText();

        assertThat(status(
                        admin.withToken(Joining.credential(servers.agents.get(0))),
                        "GET",
                        "/v1/agents/h1/images/" + sha256))
                .isEqualTo(403);
    }

    @Test
    void anOrdinaryUsersClusterRunsOnlyTheirJobsAndKeepsItsLastAdmin() throws IOException {
        try (Site site = new Site().unprivileged()) {
            Api first = site.start("--libvirt", "off").api();
            String owner = first.get("/v1/whoami").get("name").asText();
            first.post("/v1/users", Map.of("name", "daemon", "role", "admin"));
            Api other = first.withToken(first.post("/v1/tokens", Map.of("user", "daemon"))
                    .get("token")
                    .asText());
            assertThat(other.awaitJob(other.submit("true", "workDir", "/"), "failed")
                            .get("reason")
                            .asText())
                    .contains("the agent is not root");

            Joining.useSocket(site, site);
            assertThat(site.drover("whoami").ok()).isEqualTo(owner + " has the role user\n");

            assertThat(other.send("DELETE", "/v1/users/" + owner, "").body()).contains("runs a server");
            assertThat(status(first, "DELETE", "/v1/users/daemon")).isEqualTo(204);
            assertThat(first.send("DELETE", "/v1/users/" + owner, "").body()).contains("the last admin");
            assertThat(first.send("POST", "/v1/users/" + owner + "/set-role", "{\"role\":\"user\"}")
                            .body())
                    .contains("the last admin");
        }
    }

    @Test
    void anothersSecretsAreInNoAnswer() {
        String running = admin.submit(
                "echo $WORD; cp /bin/sleep $TMPDIR/" + SECRET + "; exec $TMPDIR/" + SECRET + " 600",
                "env",
                Map.of("WORD", SECRET));
        String failed = admin.post("/v1/jobs", Map.of("command", List.of("/no/" + SECRET, SECRET)))
                .get("id")
                .asText();
        String array = admin.post(
                        "/v1/jobs",
                        Map.of(
                                "script",
                                "echo " + SECRET,
                                "args",
                                List.of(SECRET),
                                "workDir",
                                "/" + SECRET,
                                "stdout",
                                SECRET + "%a",
                                "stderr",
                                SECRET + "%a.err",
                                "array",
                                Map.of("indices", "1-2")))
                .get("id")
                .asText();
        admin.awaitJob(failed, "failed");
        admin.awaitJob(array, "failed");
        String slot =
                "/v1/slots/" + admin.awaitJob(running, "running").get("slot").asText();
        eventually().until(() -> admin.text(slot).contains(SECRET));

        List<String> telling = new ArrayList<>(List.of(
                "/v1/jobs",
                "/v1/jobs?array=" + array,
                "/v1/events?after=0&follow=false",
                slot,
                "/v1/jobs/" + running + "/logs",
                "/v1/jobs/" + failed + "/events",
                "/v1/jobs/" + array + ".1/events"));
        List<String> others =
                new ArrayList<>(List.of("/v1/slots", slot + "/events", "/v1/hosts", "/v1/hosts/h1/events"));
        List<String> jobs = List.of(running, failed, array, array + ".1").stream()
                .map(id -> "/v1/jobs/" + id)
                .toList();
        for (String job : jobs) {
            telling.addAll(List.of(job, job + "/wait?timeoutSeconds=0"));
            others.addAll(List.of(job + "/events", job + "/logs", job + "/logs?stderr=true"));
        }
        telling.forEach(
                path -> assertThat(BY_ROLE.get("operator").text(path)).as(path).contains(SECRET));
        others.addAll(telling);
        for (Api stranger : List.of(BY_ROLE.get("viewer"), BY_ROLE.get("user"))) {
            for (String path : others) {
                HttpResponse<String> answer = stranger.send("GET", path, "");
                assertThat(answer.statusCode()).as(path).isEqualTo(path.contains("/logs") ? 403 : 200);
                assertThat(answer.body()).as(path).doesNotContain(SECRET);
            }
            jobs.forEach(job -> List.of("/cancel", "/hold", "/release").forEach(action -> {
                HttpResponse<String> answer = stranger.send("POST", job + action, "");
                assertThat(answer.statusCode()).isEqualTo(403);
                assertThat(answer.body()).doesNotContain(SECRET);
            }));
        }
        servers.client.environment.put(
                "DROVER_TOKEN",
                drover("token", "create", "--user", "some-viewer").ok().strip());
        try {
            assertThat(servers.client.drover("job", "list", "--all").ok()
                            + servers.client.drover("job", "show", failed).ok())
                    .contains("(hidden)")
                    .doesNotContain(SECRET);
        } finally {
            servers.client.environment.put(
                    "DROVER_TOKEN",
                    Site.read(servers.all.get(0).site.data.resolve("server/admin.token"))
                            .strip());
        }
        BY_ROLE.get("operator").post("/v1/jobs/" + running + "/cancel");
        admin.awaitJob(running, "cancelled");
    }

    @Test
    void aUserChangesTheirOwnVmsAndImagesOnly() {
        Api owner = add("vera", "user");
        Api stranger = BY_ROLE.get("user");
        assertThat(owner.send("POST", "/v1/images?name=blank", "x".repeat(1 << 20))
                        .statusCode())
                .isEqualTo(201);
        String vm = "/v1/vms/"
                + owner.post(
                                "/v1/vms",
                                Map.of(
                                        "disks",
                                        List.of(Map.of("sizeBytes", 1 << 20)),
                                        "cloudInit",
                                        Map.of("userData", SECRET),
                                        "context",
                                        Map.of("PASSWORD", SECRET),
                                        "attributes",
                                        Map.of("note", SECRET)))
                        .get("id")
                        .asText();
        for (String action : List.of(
                "/start",
                "/stop",
                "/delete",
                "/reboot",
                "/suspend",
                "/resume",
                "/hold",
                "/release",
                "/migrate",
                "/snapshots/a/revert")) {
            assertThat(status(stranger, "POST", vm + action)).as(action).isEqualTo(403);
        }
        Map.of(
                        "/resize",
                        "{\"vcpus\":2}",
                        "/snapshots",
                        "{\"name\":\"a\"}",
                        "/save-disk",
                        "{\"image\":\"a\"}",
                        "/console-input",
                        "{\"base64\":\"AA==\"}")
                .forEach((action, body) -> assertThat(
                                stranger.send("POST", vm + action, body).statusCode())
                        .as(action)
                        .isEqualTo(403));
        for (String path : List.of(vm, vm + "/wait?timeoutSeconds=0", "/v1/vms")) {
            assertThat(owner.text(path)).contains(SECRET);
            assertThat(stranger.text(path)).doesNotContain(SECRET);
        }
        assertThat(status(stranger, "GET", vm + "/why")).isEqualTo(403);
        assertThat(status(stranger, "GET", vm + "/console-log")).isEqualTo(403);
        assertThat(stranger.get(vm).has("reason")).isFalse();
        assertThat(status(owner, "GET", vm + "/console-log")).isEqualTo(200);
        owner.post("/v1/images/blank/share");
        for (String path : List.of(vm, "/v1/images/blank")) {
            assertThat(status(stranger, "DELETE", path)).isEqualTo(403);
            assertThat(status(owner, "DELETE", path)).isIn(200, 204);
        }
        assertThat(admin.column(vm + "/events", "by")).startsWith("vera", "vera");
        assertThat(drover("audit").ok())
                .containsPattern(SELF + " +add-user +vera as user")
                .containsPattern(SELF + " +create-token +\\d+ of vera")
                .containsPattern("vera +add-image +blank")
                .containsPattern("vera +delete-image +blank");
    }

    @Test
    void aNameMeansOnesOwnWorkFirstAndOnesOwnReasonsAreShown() {
        Api user = add("no-such-account", "user");
        admin.submit("true", "name", "twin", "held", true);
        String own = user.submit("true", "name", "twin");
        String reason = user.awaitJob("twin", "failed").get("reason").asText();
        assertThat(reason).contains("no such account");
        assertThat(user.get("/v1/jobs/twin").get("id").asText()).isEqualTo(own);
        assertThat(user.text("/v1/jobs/twin/events")).contains(reason);
        assertThat(user.text("/v1/events?after=0&follow=false")).contains(reason);
    }

    @Test
    void aJobRunsAsItsOwner() {
        String other = SELF.equals("nobody") ? "daemon" : "nobody";
        Api user = add(other, "user");
        String id = user.submit("id -un", "workDir", "/");
        if (Site.ROOT) {
            user.awaitJob(id, "succeeded");
            assertThat(user.text("/v1/jobs/" + id + "/logs")).isEqualTo(other + "\n");
        } else {
            assertThat(user.awaitJob(id, "failed").get("reason").asText()).contains("the agent is not root");
        }
    }

    @Test
    void aRevocationReachesEveryServerAndEndsItsStreams() {
        Api user = add("rita", "user");
        JsonNode token = user.post("/v1/tokens", Map.of("note", "laptop"));
        String secret = token.get("token").asText();
        assertThat(Duration.between(
                                Instant.parse(token.get("createdAt").asText()),
                                Instant.parse(token.get("expiresAt").asText()))
                        .toHours())
                .isEqualTo(90 * 24);
        assertThat(user.column("/v1/tokens?limit=1", "user")).containsExactly("rita", "rita");
        assertThat(admin.text("/v1/tokens")).contains("laptop").doesNotContain(secret);
        Api far = servers.all.get(1).api().withToken(secret);
        eventually().until(() -> status(far, "GET", "/v1/whoami") == 200);
        String held = user.submit("true", "held", true);
        List<CompletableFuture<Void>> streams =
                List.of(follow(far, "/v1/events"), follow(far, "/v1/jobs/" + held + "/logs?follow=true"));

        String path = "/v1/tokens/" + token.get("id").asText();
        assertThat(status(BY_ROLE.get("operator"), "DELETE", path)).isEqualTo(404);
        assertThat(BY_ROLE.get("operator")
                        .send("POST", "/v1/tokens", "{\"user\":\"rita\"}")
                        .statusCode())
                .isEqualTo(403);
        assertThat(streams).noneMatch(CompletableFuture::isDone);
        assertThat(status(user, "DELETE", path)).isEqualTo(204);
        assertThat(status(admin.withToken(secret), "GET", "/v1/whoami")).isEqualTo(401);
        eventually().until(() -> status(far, "GET", "/v1/whoami") == 401);
        eventually().until(() -> streams.stream().allMatch(CompletableFuture::isDone));
        assertThat(status(user, "GET", "/v1/whoami")).isEqualTo(200);
    }

    @Test
    void aTokenExpiresAndTakesItsStreamsWithIt() {
        Api brief = admin.withToken(admin.post("/v1/tokens", Map.of("lifetimeSeconds", 5))
                .get("token")
                .asText());
        CompletableFuture<Void> feed = follow(brief, "/v1/events");
        eventually().until(feed::isDone);
        assertThat(status(brief, "GET", "/v1/whoami")).isEqualTo(401);
    }

    @Test
    void aTokenFollowsItsUsersRoleAndEndsWithThem() {
        assertThat(drover("user", "add", "otto", "--role", "operator").ok()).contains("operator");
        Api otto = admin.withToken(drover("token", "create", "--user", "otto", "--lifetime", "1h")
                .ok()
                .strip());
        CompletableFuture<Void> feed = follow(otto, "/v1/events");
        drover("user", "set-role", "otto", "viewer").ok();
        assertThat(status(otto, "POST", "/v1/scheduler/resume")).isEqualTo(403);
        eventually().until(feed::isDone);
        assertThat(drover("user", "list").ok()).containsPattern("otto +viewer");
        assertThat(drover("token", "list").ok()).contains("otto", "never");
        drover("token", "revoke", otto.post("/v1/tokens").get("id").asText()).ok();
        drover("user", "delete", "otto").ok();
        add("otto", "user");
        assertThat(status(otto, "GET", "/v1/whoami")).isEqualTo(401);
    }

    @Test
    void rootMustBeAllowedAndTheServersUserStaysAnAdmin() {
        assertThat(drover("whoami").ok()).contains(SELF, "admin");
        assertThat(drover("user", "add", "root", "--role", "admin").err()).contains("--allow-root");
        drover("user", "add", "root", "--role", "admin", "--allow-root").ok();
        for (String bad :
                List.of("{}", "{\"name\":\"0\"}", "{\"name\":\"root \"}", "{\"name\":\"a\",\"role\":\"king\"}")) {
            assertThat(admin.send("POST", "/v1/users", bad).statusCode())
                    .as(bad)
                    .isEqualTo(400);
        }
        assertThat(status(admin, "DELETE", "/v1/users/" + SELF)).isEqualTo(409);
        assertThat(admin.send("POST", "/v1/users/" + SELF + "/set-role", "{\"role\":\"user\"}")
                        .statusCode())
                .isEqualTo(409);
    }

    private static Result drover(String... arguments) {
        return servers.client.drover(arguments);
    }

    /** Opens a stream, and completes when it ends or breaks. */
    private static CompletableFuture<Void> follow(Api api, String path) {
        HttpResponse<InputStream> answer = api.send(api.request(path), HttpResponse.BodyHandlers.ofInputStream());
        assertThat(answer.statusCode()).isEqualTo(200);
        return CompletableFuture.runAsync(
                () -> {
                    try (InputStream body = answer.body()) {
                        body.transferTo(OutputStream.nullOutputStream());
                    } catch (IOException e) {
                        // Being broken off is the end that is expected.
                    }
                },
                task -> new Thread(task).start());
    }
}
