package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Browser;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The web console in Chromium. Links are made through one server, and the browser uses another. The cluster fills as the tests go. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ConsoleIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>bold</b>";
    private static final String SELF = System.getProperty("user.name");

    private static Servers cluster;
    private static Api admin;
    private static Browser browser;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        cluster = new Servers();
        cluster.start(2, 0);
        admin = cluster.all.get(0).api();
        browser = new Browser(cluster.client.scratch.resolve("browser"));
    }

    @AfterEach
    void nothingWasThrownBlockedOrFetchedFromElsewhere() {
        List<String> faults = List.copyOf(browser.faults);
        browser.faults.clear();
        assertThat(faults).isEmpty();
        assertThat(browser.requests)
                .allMatch(url -> url.replaceFirst("^https:", "http:").startsWith(served().url() + "/"));
    }

    @AfterAll
    static void down() {
        try (Servers servers = cluster;
                Browser tab = browser) {
            admin.column("/v1/jobs?state=queued,starting,running", "id")
                    .forEach(id -> admin.send("POST", "/v1/jobs/" + id + "/cancel", ""));
            admin.column("/v1/vms", "id").forEach(id -> {
                admin.post("/v1/vms/" + id + "/delete");
                admin.awaitVm(id, "deleted");
            });
            eventually().until(() -> admin.list("/v1/jobs?state=stopping").isEmpty());
            if (!admin.list("/v1/lockspaces").isEmpty()) {
                cluster.hosts.forEach(
                        host -> admin.post("/v1/hosts/" + host.name + "/leave-lockspaces", Map.of("all", true)));
            }
        }
    }

    private static Servers.Server served() {
        return cluster.all.get(1);
    }

    private static Api user(String name, String role) {
        admin.post("/v1/users", Map.of("name", name, "role", role));
        return admin.withToken(
                admin.post("/v1/tokens", Map.of("user", name)).get("token").asText());
    }

    private static String secretOf(Api maker) {
        return maker.post("/v1/logins").get("token").asText();
    }

    private static void signIn(Api as) {
        browser.open(served().url() + "/#login=" + secretOf(as));
        browser.awaitText("#bar", "live", as.get("/v1/whoami").get("name").asText());
    }

    private static void visit(String address, String... expected) {
        browser.evaluate("location.hash = %s", "#/" + address);
        browser.awaitText("main", expected);
    }

    private static void look(String picture, String address, String... expected) throws IOException {
        visit(address, expected);
        browser.photograph(picture);
        assertThat(browser.texts(".problem")).isEmpty();
        assertThat(browser.texts("main").get(0)).doesNotContain("undefined", "NaN", "[object");
    }

    @Test
    @Order(1)
    void aLinkSignsInOnceAndSigningOutRevokesItsToken() throws IOException {
        browser.open(served().url());
        browser.awaitText("main", "drover console");
        browser.photograph("sign-in");

        String link = cluster.client.drover("console").ok().lines().toList().get(1);
        browser.open(link);
        browser.awaitText("#bar", SELF, "admin", "live");
        assertThat(browser.evaluate("location.href").asText()).isEqualTo(served().url() + "/#/");
        assertThat(admin.column("/v1/tokens", "note")).containsOnlyOnce("console");

        browser.click("button", "Sign out");
        browser.awaitText("main", "drover console");
        eventually()
                .untilAsserted(
                        () -> assertThat(admin.column("/v1/tokens", "note")).doesNotContain("console"));
        browser.open(link);
        browser.awaitText("main", "That link has been used");
    }

    @Test
    @Order(2)
    void everyPageOfAnEmptyClusterSaysSo() throws IOException {
        signIn(admin);
        look("empty-overview", "", "No host has joined", "Nothing needs attention");
        look("empty-jobs", "jobs", "No job has been submitted");
        look("empty-vms", "vms", "There are no VMs");
        look("empty-timeline", "timeline", "Nothing was dispatched");
        look("empty-hosts", "hosts", "No host has joined yet");
        look("empty-lockspaces", "lockspaces", "There are no lockspaces");
        look("empty-usage", "usage", "Nothing ran");
        visit("jobs/999", "There is no job");
        visit("nowhere", "There is no such page");
    }

    @Test
    @Order(3)
    void theFormsCreateWorkWhoseTextStaysText() throws IOException {
        cluster.addHost("--libvirt", "private", "--accelerator", "tcg", "--memory", "2G")
                .start();
        cluster.addHost("--libvirt", "off", "--memory", "2G").start();
        cluster.awaitHostsUp();
        Guests.addImage(cluster.all.get(0).site, "base");
        signIn(admin);

        visit("jobs/new", "Commands");
        browser.fill(
                "program",
                "printf '\\033[31m%s\\033[0m\\n' '" + MARKUP + "'; until [ -e '" + cluster.client.scratch
                        + "/go' ]; do sleep 0.2; done; echo later");
        browser.fill("name", MARKUP);
        browser.fill("array", "nonsense");
        browser.click("button", "Submit");
        browser.awaitText(".problem", "nonsense");
        browser.photograph("submit-job");
        browser.fill("array", " ");
        browser.click("button", "Submit");
        browser.awaitText(".log", MARKUP);
        browser.awaitText(".heading", MARKUP, "running");
        Files.createFile(cluster.client.scratch.resolve("go"));
        browser.awaitText(".heading", "succeeded");
        browser.awaitText(".log", "later");
        assertThat(browser.texts(".log")).containsExactly(MARKUP + "\nlater\n");
        assertThat(browser.texts("main img, main b")).isEmpty();
        visit("jobs", "Submit a job", MARKUP);
        assertThat(browser.texts("main img, main b")).isEmpty();

        visit("vms/new", "Image", "base");
        browser.fill("name", "web");
        browser.fill("count", "2");
        browser.fill("cpus", "0.75");
        browser.fill("memory", "64");
        browser.photograph("create-vms");
        browser.click("button", "Create");
        browser.awaitText("tbody", "web-1", "web-2", "running");
        assertThat(admin.list("/v1/vms"))
                .hasSize(2)
                .allMatch(vm -> vm.at("/spec/memoryBytes").asLong() == 64 << 20);
        browser.press("j");
        browser.press("Enter");
        browser.awaitText("main", "web-2", "Serial console", Guests.MARKER);
    }

    @Test
    @Order(4)
    void theBrowserItselfRefusesMarkup() {
        signIn(admin);
        assertThat(browser.evaluate("try { document.body.innerHTML = %s } catch (refusal) { refusal.name }", MARKUP)
                        .asText())
                .isEqualTo("TypeError");
        browser.evaluate("document.body.setAttribute('style', 'color: red')");
        eventually().until(() -> browser.faults.toString().contains("style-src"));
        browser.faults.clear();
    }

    @Test
    @Order(5)
    void eachRoleIsOfferedItsOwnActions() {
        Api ada = user("ada", "user");
        String own = ada.submit("true", "held", true);
        String anothers = admin.submit("echo private", "held", true);

        signIn(user("vera", "viewer"));
        visit("jobs", "ada");
        assertThat(browser.texts(".action")).isEmpty();

        signIn(ada);
        visit("jobs/" + anothers, "held", "History");
        assertThat(browser.texts(".action")).isEmpty();
        assertThat(browser.texts("main").get(0)).doesNotContain("private");
        visit("hosts/h2", "Slots");
        assertThat(browser.texts(".action")).isEmpty();
        visit("jobs/" + own, "Why it waits");
        assertThat(browser.texts(".action")).containsExactly("Release", "Cancel");
        browser.click("button", "Cancel");
        browser.click("dialog button", "Cancel job " + own);
        admin.awaitJob(own, "cancelled");
        admin.send("DELETE", "/v1/users/ada", "");
        browser.awaitText("main", "Your session has ended");

        signIn(user("olga", "operator"));
        visit("jobs/" + anothers, "echo private");
        browser.click("button", "Release");
        browser.awaitText(".heading", "succeeded");
        visit("hosts/h2", "Slots");
        browser.click("button", "Drain");
        browser.click("dialog button", "Drain h2");
        browser.awaitText(".heading", "draining");
        browser.click("button", "Resume");
        eventually().until(() -> !admin.get("/v1/hosts/h2").get("draining").asBoolean());
    }

    @Test
    @Order(6)
    void listsArePagedFromTheNewestAndFollowABurstWithFewRequests() {
        signIn(admin);
        browser.press("2");
        browser.awaitText("main", "Submit a job");
        "/burst".chars().forEach(key -> browser.press(Character.toString(key)));
        browser.press("Enter");
        browser.awaitText("main", "Nothing matches");
        browser.requests.clear();
        long began = System.nanoTime();
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            ids.add(0, admin.submit("sleep 0.3", "name", "burst", "cpus", 0.5));
        }
        eventually()
                .untilAsserted(() -> assertThat(browser.texts("td:first-child")).isEqualTo(ids.subList(0, 50)));
        assertThat(browser.requests.stream()
                        .filter(url -> url.contains("/v1/jobs"))
                        .count())
                .as("lists fetched, at one a second")
                .isLessThanOrEqualTo(
                        2 + Duration.ofNanos(System.nanoTime() - began).toSeconds());
        browser.click("a", "Next page");
        eventually()
                .untilAsserted(() -> assertThat(browser.texts("td:first-child")).isEqualTo(ids.subList(50, 60)));
        assertThat(admin.list("/v1/vms?order=newest&limit=1&state=running,starting"))
                .extracting(vm -> vm.at("/spec/name").asText())
                .containsExactly("web-2", "web-1");
        assertThat(admin.list("/v1/vms?owner=olga")).isEmpty();
    }

    @Test
    @Order(7)
    void everyPageOfABusyClusterShowsIt() throws IOException {
        signIn(admin);
        for (String name : List.of("san", "nfs")) {
            Path file = Files.createFile(cluster.client.scratch.resolve(name));
            admin.post(
                    "/v1/lockspaces",
                    Map.of(
                            "name",
                            name,
                            "path",
                            file.toString(),
                            "host",
                            "h1",
                            "sectorBytes",
                            512,
                            "ioTimeoutSeconds",
                            2));
        }
        admin.post("/v1/hosts/h1/join-lockspaces", Map.of("all", true, "async", true));
        admin.post("/v1/hosts/h2/join-lockspaces", Map.of("names", List.of("san")));
        admin.post("/v1/leases", Map.of("name", "san/db"));
        String holder = admin.submit(
                "while date; do sleep 1; done",
                "name",
                "report",
                "memoryBytes",
                512 << 20,
                "leases",
                List.of(Map.of("lease", "san/db")));
        admin.awaitJob(admin.submit("exit 3", "name", "nightly"), "failed");
        admin.awaitJob(holder, "running");
        String waiting = admin.submit("true", "name", "train", "gpus", 1);
        String array = admin.submit(
                "sleep 3", "name", "render", "memoryBytes", 256 << 20, "array", Map.of("indices", "1-200"));

        look("jobs", "jobs", "render", "train", "nightly");
        look("job-waiting", "jobs/" + waiting, "Why it waits", "is too small");
        look("job-array", "jobs/" + array, "Members", "running");
        look("vms", "vms", "web-1");
        look("vm", "vms/" + admin.get("/v1/vms/web-1").get("id").asText(), Guests.MARKER, "clone finished", "Memory:");
        look("timeline", "timeline", "Slowest hosts", "2 VMs", "job " + holder);
        look("timeline-vms", "timeline?kind=vm&axis=clock", "Slowest hosts", "2 VMs");
        assertThat(browser.evaluate("[...document.querySelectorAll('.bar[role]')].map(bar => bar.ariaLabel)"))
                .hasSize(2)
                .allMatch(bar -> bar.asText().matches("queued .*, placed .*, clone .*, start .*"));
        look("hosts", "hosts", "Owner load", "h1", "h2");
        look("host", "hosts/h1", "Slots", "claimed", "VM ");
        look("lockspaces", "lockspaces", "nfs", "job " + holder + " on h");
        look("lockspace", "lockspaces/san", "On the disk", "joined");
        look("usage", "usage", "CPU hours given", SELF);
        look("job", "jobs/" + holder, "Output", "CPUs:", "History");
        look("overview", "", "2 VMs", "nightly failed");
        visit("?minutes=60", "2 VMs started", "Latest events");
        admin.send("POST", "/v1/jobs/" + array + "/cancel", "");
    }

    @Test
    @Order(8)
    void itSaysWhenTheServerIsGoneAndCatchesUpWhenItIsBack() throws IOException {
        // Over plain HTTP the session would end with the server.
        browser.open(served().url().replace("http:", "https:") + "/#login=" + secretOf(admin));
        browser.awaitText("#bar", "live");
        visit("", "Queue depth");
        served().signal("TERM");
        browser.awaitText("#outage", "No answer from the server");
        browser.photograph("gone-overview");
        visit("timeline", "Dispatch timeline");
        assertThat(browser.evaluate("document.querySelector('main').ariaBusy").asText())
                .isEqualTo("true");
        browser.photograph("gone-timeline");
        served().awaitExit();
        String missed = admin.submit("true");
        admin.awaitJob(missed, "succeeded");

        served().start();
        served().awaitReady();
        browser.awaitText("#bar", "live");
        assertThat(browser.texts("#outage")).containsExactly("");
        browser.awaitText("tbody", "job " + missed);
    }
}
