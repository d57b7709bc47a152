package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Browser;
import dev.drover.it.rig.Console;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Every page of the web console, empty, busy and failing. Links are made through one server, and the browser uses another. The cluster fills as the tests go. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ConsolePagesIT {

    private static final String SELF = System.getProperty("user.name");

    private static Servers cluster;
    private static Api admin;
    private static Browser browser;
    private static Console console;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        cluster = new Servers();
        cluster.start(2, 0);
        admin = cluster.all.get(0).api();
        browser = new Browser();
        console = new Console(browser, served().url());
    }

    @AfterEach
    void nothingWasThrownBlockedOrFetchedFromElsewhere() {
        console.assertSound();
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

    @Test
    @Order(1)
    void everyPageOfAnEmptyClusterSaysSo() {
        browser.open(served().url());
        browser.awaitText("main", "drover console");
        browser.photograph("sign-in");
        console.signIn(admin);
        console.look("empty-overview", "", "No host has joined", "Nothing needs attention");
        console.look("empty-jobs", "jobs", "No job has been submitted");
        console.look("empty-vms", "vms", "There are no VMs");
        console.look("empty-timeline", "timeline", "Nothing was dispatched");
        console.look("empty-hosts", "hosts", "No host has joined yet");
        console.look("empty-lockspaces", "lockspaces", "There are no lockspaces");
        console.look("empty-usage", "usage", "Nothing ran");
        Stream.of("images", "volumes", "networks", "firewalls", "templates", "accounts", "reservations", "licences")
                .forEach(list -> console.look("empty-" + list, list, "There are no " + list));
        console.visit("jobs/999", "There is no job");
        console.visit("nowhere", "There is no such page");
    }

    @Test
    @Order(3)
    void aVmIsLookedAfter() throws IOException {
        for (int host = 0; host < 2; host++) {
            cluster.addHost("--libvirt", "private", "--accelerator", "tcg", "--memory", "2G")
                    .start();
        }
        cluster.awaitHostsUp();
        Guests.addImage(cluster.all.get(0).site, "base");
        console.signIn(admin);
        console.visit("images", "base");
        console.ask("main", "Add", "name", "linux", "file", LinuxGuest.image().toString());
        console.ask("tr:has-text('linux')", "Share", "users", SELF);
        console.look("images", "images", "linux", "qcow2");
        console.visit("volumes", "Volumes");
        console.ask("main", "Create", "name", "data", "sizeBytes", "8M");
        console.visit("templates", "There are no templates");
        console.ask("main", "Add", "name", "small", "image", "linux", "cpus", "0.75", "memoryBytes", "128M");
        console.look("templates", "templates", "small", "128 MiB");
        browser.click("a", "Create a VM");
        browser.fill("name", "web-1");
        browser.click("button", "Create");

        browser.awaitText(".terminal-place", Guests.MARKER);
        browser.page.locator(".terminal-place").click();
        browser.page.keyboard().type("echo $((6 * 7))jk\n");
        browser.awaitText(".terminal-place", "42jk");
        console.ask(".panel:has-text('Disks')", "Attach", "volume", "data");
        browser.awaitText("main", "volume data");
        console.ask(".panel:has-text('Disks')", "Grow", "diskSizeBytes", "100M");
        browser.awaitText("main", "100 MiB");
        String source = admin.get("/v1/vms/web-1").get("host").asText();
        console.ask(".heading", "Migrate");
        browser.awaitText(".facts", "migrate", "succeeded");
        assertThat(admin.get("/v1/vms/web-1").get("host").asText()).isNotEqualTo(source);
        browser.awaitText("main", "Connected", "42jk");
        assertThat(browser.page
                        .waitForDownload(() -> console.ask(".heading", "Back up"))
                        .path())
                .isNotEmptyFile();
        console.ask("main", "Take", "name", "early");
        browser.awaitText("main", "Revert");
        console.ask(".heading", "Stop");
        console.ask(".heading", "Resize", "cpus", "1.25", "memoryBytes", "160M");
        assertThat(admin.get("/v1/vms/web-1").at("/spec/vcpus").asInt()).isEqualTo(2);
        console.ask(".heading", "Resize", "cpus", "0.75");
        browser.click("button", "Start");
        browser.awaitText("main", "160 MiB", "Connected");
        console.look("volumes", "volumes", "data", "VM ");
        admin.awaitVm(Guests.create(cluster.all.get(0).site, "base", 1, "0.5").get(0), "running");
    }

    @Test
    @Order(4)
    void anOperatorSetsUpNetworksAndSharesTheSite() {
        console.signIn(admin);
        console.visit("networks", "There are no networks");
        console.refused("one of \"Bridge\", \"Behind NAT on each host\" and \"VLAN\"", "Create", "name", "lan");
        console.ask(
                "main",
                "Create",
                "name",
                "Office, 2nd floor",
                "bridge",
                "br0",
                "firstIp",
                "10.0.0.10",
                "lastIp",
                "10.0.0.19");
        console.ask("main", "Set users", "users", SELF);
        console.look("networks", "networks", "0 / 10", SELF);
        console.visit("firewalls", "There are no firewalls");
        console.ask("main", "Create", "name", "web", "allow", "tcp:80");
        console.ask("main", "Change", "allow", "tcp:443\n\nudp:53");
        console.look("firewalls", "firewalls", "tcp:443", "udp:53");
        console.visit("queues", "default");
        console.ask("main", "Create", "name", "short", "limits.walltimeSeconds", "1h", "limits.cpus", "2");
        console.ask("tr:has-text('short')", "Change", "limits.cpus", "", "priority", "5");
        assertThat(admin.get("/v1/queues/short").at("/spec/limits").toString()).isEqualTo("{\"walltimeSeconds\":3600}");
        console.look("queues", "queues", "1 h");
        admin.post("/v1/queues", Map.of("name", "gpus", "preemptible", true));
        console.visit("jobs/new", "Script", "gpus");
        browser.fill("text", "true", "queue", "gpus");
        browser.click("button", "Submit");
        browser.awaitText(".problem", "The queue gpus is", "Tick \"It may be stopped and run again\", or use");
        browser.page.locator("[name=rerunnable]").check();
        browser.click("button", "Submit");
        browser.awaitText(".heading", "succeeded");
        console.visit("licences", "scratch");
        console.ask("main", "Create", "name", "solver", "count", "4");
        console.refused("or press Change beside it.", "Create", "name", "solver", "count", "3");
        console.ask("tr:has-text('solver')", "Change", "count", "5");
        console.look("licences", "licences", "0 / 5");
        console.visit("accounts", "There are no accounts");
        console.ask("main", "Create", "name", "physics", "members", SELF, "budgetHours", "100");
        console.ask("main", "Change", "share", "3");
        console.look("accounts", "accounts", "physics", "/ 100");
        console.visit("reservations", "There are no reservations");
        console.refused(
                "one of \"Hosts\", \"Or all hosts\" and \"Or so many CPUs\", and only one. Fill in one of them.",
                "Create",
                "name",
                "course",
                "start",
                "2099-01-31T09:00",
                "durationSeconds",
                "4h");
        console.refused(
                "There is no account 'art'. See the page of accounts.",
                "Create",
                "name",
                "course",
                "start",
                "2099-01-31T09:00",
                "durationSeconds",
                "4h",
                "cpus",
                "1",
                "accounts",
                "art");
        browser.click("button", "Create");
        browser.photograph("create-reservation");
        browser.click("dialog button", "Go back");
        console.ask(
                "main",
                "Create",
                "name",
                "course",
                "start",
                "2099-01-31T09:00",
                "durationSeconds",
                "4h",
                "cpus",
                "2",
                "accounts",
                "physics");
        console.look("reservations", "reservations", "2099-01-31 13:00:00");
        console.ask("main", "Delete");
        browser.awaitText("main", "There are no");
        console.visit("accounts", "physics");
        console.ask("main", "Delete");
        browser.awaitText("main", "There are no");
    }

    @Test
    @Order(5)
    void eachRoleIsOfferedItsOwnActions() {
        Api ada = user("ada", "user");
        String own = ada.submit("true", "held", true);
        String anothers = admin.submit("echo private", "held", true);

        console.signIn(user("vera", "viewer"));
        console.visit("jobs/new", "A viewer can only look");
        console.visit("jobs", "ada");
        assertThat(browser.texts(".action")).isEmpty();

        console.signIn(ada);
        console.visit("jobs/" + anothers, "held", "History");
        assertThat(browser.texts(".action")).isEmpty();
        assertThat(browser.texts("main").get(0)).doesNotContain("private");
        console.visit("hosts/h2", "Slots");
        assertThat(browser.texts(".action")).isEmpty();
        console.visit("jobs/" + own, "Why it waits");
        assertThat(browser.texts(".action")).containsExactly("Release", "Change", "Cancel");
        browser.click("button", "Cancel");
        browser.click("dialog button", "Cancel job " + own);
        admin.awaitJob(own, "cancelled");
        admin.send("DELETE", "/v1/users/ada", "");
        browser.awaitText("main", "Your session has ended");

        console.signIn(user("olga", "operator"));
        console.visit("jobs/" + anothers, "echo private");
        browser.click("button", "Release");
        browser.awaitText(".heading", "succeeded");
        console.visit("hosts/h2", "Slots");
        browser.click("button", "Drain");
        browser.awaitText("dialog", "migrated to other hosts at once");
        browser.click("dialog button", "Drain");
        browser.awaitText(".heading", "draining");
        browser.click("button", "Resume");
        eventually().until(() -> !admin.get("/v1/hosts/h2").get("draining").asBoolean());
    }

    @Test
    @Order(6)
    void listsArePagedFromTheNewestAndFollowABurstWithFewRequests() {
        console.signIn(admin);
        browser.page.keyboard().press("2");
        browser.awaitText("main", "Submit a job");
        browser.page.keyboard().type("/urs\n");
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

        assertThat(admin.list("/v1/vms?owner=olga")).isEmpty();
    }

    @Test
    @Order(7)
    void everyPageOfABusyClusterShowsIt() throws IOException {
        console.signIn(admin);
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
        String oldest = admin.submit("exit 3", "name", "lengthy", "held", true);
        for (String name : List.of("hourly", "daily", "nightly")) {
            admin.awaitJob(admin.submit("exit 3", "name", name), "failed");
        }
        admin.post("/v1/jobs/" + oldest + "/release");
        admin.awaitJob(oldest, "failed");
        admin.awaitJob(holder, "running");
        String waiting = admin.submit("true", "name", "train", "gpus", 1);
        String array = admin.submit(
                "sleep 3", "name", "render", "memoryBytes", 256 << 20, "array", Map.of("indices", "1-200"));

        console.look("jobs", "jobs", "render", "train", "nightly");
        console.look("job-waiting", "jobs/" + waiting, "Why it waits", "is too small");
        console.look("job-array", "jobs/" + array, "Members", "running");
        assertThat(admin.list("/v1/jobs?host=h1&limit=2"))
                .extracting(job -> job.get("id").asText())
                .doesNotHaveDuplicates()
                .anyMatch(id -> id.startsWith(array + "."));
        console.look("vms", "vms", "web-1");
        console.look(
                "vm", "vms/" + admin.get("/v1/vms/web-1").get("id").asText(), "Connected", "clone finished", "Memory:");
        console.look("timeline", "timeline", "Slowest hosts", "job " + holder);
        console.look("timeline-vms", "timeline?kind=vm&axis=clock", "Slowest hosts");
        assertThat(browser.page.locator(".bar[role]").all())
                .extracting(bar -> bar.getAttribute("aria-label"))
                .anyMatch(label -> label.matches("queued .*, placed .*, clone .*, start .*"));
        console.look("hosts", "hosts", "Owner load", "h1", "h2");
        console.look("host", "hosts/h1", "Slots", "claimed");
        console.look("lockspaces", "lockspaces", "nfs", "job " + holder + " on h");
        console.look("lockspace", "lockspaces/san", "On the disk", "joined");
        admin.post("/v1/hosts/h1/leave-lockspaces", Map.of("names", List.of("nfs")));
        console.visit("lockspaces/nfs", "Lockspace nfs");
        browser.awaitText(".panel:has-text('History')", "leaving", "left");
        console.look("usage", "usage", "CPU hours given", SELF);
        console.look("job", "jobs/" + holder, "Output", "CPUs:", "History");
        console.look("overview", "", "nightly failed", "train can never start");
        assertThat(browser.texts(".attention").get(0))
                .containsSubsequence("lengthy failed", "nightly failed", "daily failed", "Over 3 jobs failed")
                .doesNotContain("hourly");
        admin.send("POST", "/v1/jobs/" + array + "/cancel", "");
    }

    @Test
    @Order(8)
    void aStuckArrayCountsWholeAndSaysWhyAndCanBeHeld() {
        String array = admin.submit("true", "array", Map.of("indices", "1-5000"));
        admin.awaitJob(array, "running");
        admin.post("/v1/scheduler/pause");
        admin.post("/v1/jobs/" + array + ".4999/cancel");
        console.signIn(admin);
        console.visit("", "Queue depth", "VMs started");
        assertThat(String.join("", browser.texts(".figure"))).containsPattern("4,\\d{3} jobs");
        console.look("job-array-stuck", "jobs/" + array, "Why members wait", "the scheduler is paused");
        browser.awaitText(".heading", "queued");
        browser.click("button", "Hold");
        browser.awaitText(".heading", "held", "Release");
        console.visit("jobs?show=cancelled&array=" + array, array + ".4999");
        assertThat(cluster.client
                        .drover("job", "list", "--array", array, "--state", "held")
                        .ok())
                .contains(array + ".5000");
        admin.post("/v1/jobs/" + array + "/cancel");
        admin.post("/v1/scheduler/resume");
    }

    @Test
    @Order(9)
    void outputIsShownBetweenRetriesAndIsNotCalledEmptyWhenItsHostIsDown() throws IOException {
        String job = admin.submit(
                "echo first try; exit 1",
                "retries",
                1,
                "retryDelaySeconds",
                3600,
                "requirements",
                "TARGET.Machine == \"h2\"");
        console.signIn(admin);
        console.visit("jobs/" + job, "Why it waits");
        browser.awaitText(".log", "first try");
        Servers.Host host = cluster.hosts.get(1);
        host.kill();
        try {
            browser.page.reload();
            eventually()
                    .until(() -> "The output cannot be fetched."
                            .equals(browser.page.locator(".log").getAttribute("data-empty")));
            browser.photograph("failing-job");
            console.visit("hosts/h2", "Declare off");
            browser.photograph("failing-host");
            console.look("failing-overview", "", "h2 is down");
            console.visit("hosts/h2", "Slots");
            browser.click("button", "Declare off");
            browser.awaitText("dialog", "no power");
            browser.click("dialog button", "Declare off h2");
            browser.awaitText(".facts", "declared off by");
            assertThat(browser.texts(".action")).contains("Wake").doesNotContain("Declare off");
        } finally {
            host.start();
            cluster.awaitHostsUp();
        }
    }

    @Test
    @Order(10)
    void itSaysWhenTheServerIsGoneAndCatchesUpWhenItIsBack() throws IOException {
        // Over plain HTTP the session would end with the server.
        new Console(browser, served().url().replace("http:", "https:")).signIn(admin);
        console.visit("", "Queue depth");
        served().signal("TERM");
        browser.awaitText("#outage", "No answer from the server");
        browser.photograph("gone-overview");
        console.visit("timeline", "Dispatch timeline");
        assertThat(browser.page.locator("main").getAttribute("aria-busy")).isEqualTo("true");
        browser.photograph("gone-timeline");
        served().awaitExit();
        String missed = admin.submit("true");
        admin.awaitJob(missed, "succeeded");

        served().start();
        served().awaitReady();
        browser.awaitText("#bar", "live");
        assertThat(browser.texts("#outage")).isEmpty();
        browser.awaitText("tbody", "job " + missed);
    }
}
