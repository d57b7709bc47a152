package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Browser;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** A host runs a job, an array, a VM and a lease, and its agent is killed. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StaleStateIT {
    private static final String STALE = "so this may be out of date";
    private static Site site;
    private static Api api;
    private static String done;
    private static String job;
    private static String array;
    private static String vm;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        api = site.start("--cpus", "5").api();
        site.drover("lockspace", "create", "one", site.scratch.resolve("leases").toString(), "--io-timeout", "2s")
                .ok();
        api.post("/v1/leases", Map.of("name", "one/db"));
        api.post("/v1/hosts/local/join-lockspaces", Map.of("all", true));
        Guests.addImage(site, "tiny");
        vm = Guests.create(site, "tiny", 1, "1").get(0);
        done = api.submit("true");
        api.awaitJob(done, "succeeded");
        job = api.submit("exec sleep 600", "leases", List.of(Map.of("lease", "one/db")));
        array = site.create("job", "submit", "--array", "1-2", "--", "sleep", "600");
        List.of(job, array + ".1", array + ".2", array).forEach(id -> api.awaitJob(id, "running"));
        api.awaitVm(vm, "running");
        eventually()
                .until(() -> api.text("/v1/lockspaces/one").contains("\"live\"")
                        && api.text("/v1/leases/one/db").contains("job/"));
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    /** Each of these objects rests on the host's word. */
    private static List<JsonNode> reported() {
        List<JsonNode> found = new ArrayList<>();
        Stream.of("jobs?state=running", "jobs?array=" + array, "jobs?unplaced=true&array=" + array, "vms", "slots")
                .forEach(path -> found.addAll(api.list("/v1/" + path)));
        Stream.of("jobs/" + job, "jobs/" + array, "vms/" + vm, "slots/local/1", "lockspaces/one")
                .forEach(path -> found.add(api.get("/v1/" + path)));
        found.add(api.get("/v1/lockspaces").at("/items/0/members/0"));
        found.add(api.get("/v1/leases").at("/items/0/holders/0"));
        return found;
    }

    private static void loseAgent() {
        if (site.isRunning("agent")) {
            site.kill("agent");
        }
        eventually().until(() -> api.list("/v1/hosts?state=up").isEmpty());
    }

    @Test
    @Order(1)
    void aPausedSchedulerEstimatesNoStart() {
        api.post("/v1/scheduler/pause");
        String waiting = api.submit("true");
        JsonNode why =
                eventually().until(() -> api.get("/v1/jobs/" + waiting + "/why"), said -> said.has("placeInLine"));
        api.post("/v1/scheduler/resume");
        api.awaitJob(waiting, "succeeded");
        assertThat(why.has("estimatedStartAt")).isFalse();
    }

    @Test
    @Order(2)
    void allThatASilentHostReportedIsMarkedStale() {
        eventually().untilAsserted(() -> assertThat(reported()).noneMatch(object -> object.has("staleReason")));
        loseAgent();
        assertThat(reported())
                .allSatisfy(object -> assertThat(object.path("staleReason").asText())
                        .as("%s", object)
                        .contains("local", STALE));
        assertThat(api.list("/v1/jobs?state=succeeded")).isNotEmpty().noneMatch(object -> object.has("staleReason"));
        assertThat(api.get("/v1/jobs/" + done).has("staleReason")).isFalse();

        api.post("/v1/users", Map.of("name", "vera", "role", "viewer"));
        Api viewer = api.withToken(
                api.post("/v1/tokens", Map.of("user", "vera")).get("token").asText());
        for (String list : List.of("jobs?state=running", "vms", "slots")) {
            assertThat(viewer.column("/v1/" + list, "staleReason")).isNotEmpty().allMatch(why -> why.contains(STALE));
        }
    }

    @Test
    @Order(3)
    void theCommandsSaySo() {
        loseAgent();
        assertThat(site.drover("vm", "list").ok()).contains("running,stale", STALE);
        assertThat(site.drover("job", "list").ok()).contains("running,stale", STALE);
        assertThat(site.drover("slot", "list").ok()).contains("claimed,stale", STALE);
        assertThat(site.drover("top", "--once").ok()).contains("busy,stale");
        assertThat(site.drover("lease", "list").ok()).contains(STALE);
        assertThat(site.drover("lockspace", "list").ok()).contains(STALE);
        Result table = site.drover("qstat", job);
        assertThat(table.out()).contains(" R ").doesNotContain(STALE);
        assertThat(table.err()).contains("qstat: " + job, STALE);
        assertThat(site.drover("qstat", "-f", "-1").ok()).containsPattern("comment = .*" + STALE);
    }

    @Test
    @Order(4)
    void aSilentMemberIsNotLiveAndItsRenewalGrowsOld() {
        loseAgent();
        assertThat(api.get("/v1/lockspaces/one").at("/disk/0/state").asText()).isEqualTo("unknown");
        long age =
                api.get("/v1/lockspaces/one").at("/members/0/renewalAgeMillis").asLong();
        assertThat(site.drover("lockspace", "show", "one").ok())
                .contains("joined,stale")
                .doesNotContainPattern(" live\\b");
        assertThat(api.get("/v1/lockspaces/one")
                        .at("/members/0/renewalAgeMillis")
                        .asLong())
                .isGreaterThan(age);
    }

    @Test
    @Order(5)
    void aWakeWithNothingToWakeByIsRefused() {
        loseAgent();
        HttpResponse<String> answer = api.send("POST", "/v1/hosts/local/wake", "");
        assertThat(answer.statusCode()).isEqualTo(409);
        assertThat(answer.body()).contains("--wake-on-lan", "--wake-command");
        assertThat(api.get("/v1/hosts/local").path("reason").asText()).doesNotContain("being woken");
    }

    @Test
    @Order(6)
    @Tag("full")
    void theConsoleSaysSoOfADownHost() throws IOException {
        loseAgent();
        eventually().until(() -> !api.list("/v1/hosts?state=down").isEmpty());
        try (Browser browser = new Browser()) {
            browser.open(site.drover("console")
                    .ok()
                    .lines()
                    .filter(line -> line.contains("#login="))
                    .findFirst()
                    .orElseThrow());
            browser.awaitText("main", "local is down", "1 stale", "3 stale");
            for (String page :
                    List.of("vms", "lockspaces", "vms/" + vm, "lockspaces/one", "jobs", "hosts/local", "jobs/" + job)) {
                browser.page.evaluate("address => { location.hash = address }", "#/" + page);
                browser.awaitText("main", page.equals("lockspaces") ? "?" : ", stale", "local is down, " + STALE);
                browser.photograph("stale-" + page.replace('/', '-'));
                assertThat(browser.texts("main").get(0)).doesNotContain("undefined", "null", "[object");
            }
            assertThat(browser.faults).isEmpty();
        }
    }

    @Test
    @Order(7)
    void theMarksGoWhenTheHostIsBack() {
        loseAgent();
        site.local("up").ok();
        eventually().untilAsserted(() -> assertThat(reported()).noneMatch(object -> object.has("staleReason")));
    }
}
