package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Browser;
import dev.drover.it.rig.Console;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.IdentityProvider;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.protocol.Durations;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sizes;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Signing in, and a day's work, in Chromium. */
class ConsoleIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>bold</b>";

    private static Servers cluster;
    private static IdentityProvider provider;
    private static Api admin;
    private static Browser browser;
    private static Console console;
    private static int loginPort;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        cluster = new Servers();
        provider = new IdentityProvider(cluster.client.scratch);
        cluster.serverFlags.addAll(provider.serverFlags());
        cluster.serverFlags.addAll(List.of("--oidc-role", "staff=user", "--oidc-role", "ops=operator"));
        cluster.start(1, 0);
        cluster.addHost("--libvirt", "private", "--accelerator", "tcg", "--memory", "2G")
                .start();
        admin = cluster.all.get(0).api();
        browser = new Browser();
        console = new Console(browser, cluster.all.get(0).url());
        loginPort = Servers.freePort();
        provider.start(console.url() + "/", "http://127.0.0.1:" + loginPort + "/");
        Guests.addImage(cluster.all.get(0).site, "base");
        cluster.awaitHostsUp();
    }

    @AfterEach
    void sound() {
        console.assertSound();
    }

    @AfterAll
    static void down() {
        try (Servers servers = cluster;
                IdentityProvider signIn = provider;
                Browser tab = browser) {
            admin.column("/v1/vms", "id").forEach(id -> {
                admin.post("/v1/vms/" + id + "/delete");
                admin.awaitVm(id, "deleted");
            });
        }
    }

    private static Api browsersToken() {
        return admin.withToken((String) browser.page.evaluate("JSON.parse(localStorage['drover.login']).token"));
    }

    private static int statusOf(Api api) {
        return api.send("GET", "/v1/whoami", "").statusCode();
    }

    private static void signInAtProvider(String person, String button) {
        browser.open(console.url() + "/console/icon.svg");
        browser.page.evaluate("localStorage.clear()");
        browser.open(console.url() + "/#/jobs");
        browser.click("button", "Sign in with 127.0.0.1");
        browser.fill("person", person);
        browser.click("button", button);
    }

    @Test
    void theProvidersGroupsGiveARoleAndAnAccount() throws IOException {
        provider.put("1", "olga", "staff", "ops", "physics");
        signInAtProvider("1", "Allow");
        browser.awaitText("#bar", "olga", "operator");
        assertThat(browser.page.url()).isEqualTo(console.url() + "/#/jobs");
        Api olga = browsersToken();
        olga.post("/v1/accounts", Map.of("name", "lab", "members", List.of("@physics")));
        assertThat(olga.get("/v1/users/olga/accounts").get("accounts").toString())
                .isEqualTo("[\"lab\"]");
        olga.send("DELETE", "/v1/accounts/lab", "");
        assertThat(olga.send("POST", "/v1/tokens", "{}").statusCode())
                .as("a token that would outlast the sign-in")
                .isEqualTo(403);

        provider.put("1", "olga", "staff");
        signInAtProvider("1", "Allow");
        browser.awaitText(".who", "olga");
        assertThat(olga.get("/v1/whoami").get("role").asText()).isEqualTo("user");
    }

    @Test
    @Tag("full")
    void aProviderThatRefusesOrHangsSignsNobodyIn() throws IOException {
        signInAtProvider("", "Refuse");
        browser.awaitText(".problem", "not today");
        browser.photograph("sign-in-refused");
        provider.put("2", "guest", "visitors");
        provider.put("3", "root", "ops");
        provider.put("4", "ben", "staff");
        provider.put("5", "ben", "ops");
        signInAtProvider("4", "Allow");
        browser.awaitText(".who", "ben");
        Map.of("2", "None of the groups", "3", "is root", "5", "Someone else has signed in as 'ben'")
                .forEach((person, why) -> {
                    signInAtProvider(person, "Allow");
                    browser.awaitText(".problem", why);
                });
        browser.open(console.url() + "/?code=stolen&state=other");
        browser.awaitText(".problem", "not begun in this tab");
        assertThat(admin.send(
                                "POST",
                                "/v1/sign-in/finish",
                                Api.write(Map.of(
                                        "code",
                                        "made-up",
                                        "verifier",
                                        "v".repeat(43),
                                        "redirectUri",
                                        console.url() + "/")))
                        .body())
                .contains("invalid_grant");

        cluster.client.signal("STOP", provider.pid());
        try {
            browser.click("button", "Sign in with 127.0.0.1");
            assertThat(statusOf(admin)).isEqualTo(200);
            browser.awaitText(".problem", "does not answer");
        } finally {
            cluster.client.signal("CONT", provider.pid());
        }
    }

    @Test
    void aLaptopLogsInAndOut() throws IOException {
        provider.put("6", "cleo", "staff");
        try (Site laptop = new Site()) {
            laptop.environment.remove("DROVER_CONFIG");
            Path said = Files.createFile(laptop.scratch.resolve("said"));
            CompletableFuture<Result> login = CompletableFuture.supplyAsync(
                    () -> laptop.run(List.of(
                            "sh",
                            "-c",
                            "exec \"$0\" login \"$@\" 2>said",
                            System.getProperty("drover.distribution") + "/bin/drover",
                            console.url(),
                            "--port",
                            Integer.toString(loginPort),
                            "--ca-file",
                            cluster.all
                                    .get(0)
                                    .site
                                    .data
                                    .resolve("server/ca.pem")
                                    .toString())),
                    task -> new Thread(task).start());
            eventually().untilAsserted(() -> assertThat(Site.read(said)).containsPattern("http.*\n"));
            browser.open(Site.read(said).lines().toList().get(1));
            browser.fill("person", "6");
            browser.click("button", "Allow");
            assertThat(login.join().ok()).isEqualTo("Signed in as cleo, with the role user\n");
            assertThat(laptop.drover("whoami").ok()).contains("cleo");

            Api cleo = admin.withToken(Api.parse(Site.read(laptop.scratch.resolve(".config/drover/client.json")))
                    .get("token")
                    .asText());
            laptop.drover("logout").ok();
            assertThat(statusOf(cleo)).isEqualTo(401);
            assertThat(laptop.drover("whoami").err()).contains("drover login");
        }
    }

    @Test
    void signingOutOrInAgainEndsTheSessionAlsoOfAUnixUserWithNoToken() throws IOException {
        console.signIn(admin);
        Api first = browsersToken();
        admin.post(
                "/v1/users",
                Map.of(
                        "name",
                        System.getProperty("user.name"),
                        "role",
                        "admin",
                        "allowRoot",
                        true,
                        "hosts",
                        List.of("h1")));
        try (Site shell = new Site()) {
            shell.environment.remove("DROVER_CONFIG");
            shell.environment.put(
                    "DROVER_SOCKET",
                    Site.read(cluster.hosts.get(0).site.data.resolve("agent/socket"))
                            .strip());
            String link = shell.drover("console").ok().strip();
            browser.open(link);
            browser.awaitText(".who", "user");
            Api second = browsersToken();
            assertThat(List.of(statusOf(first), statusOf(second))).containsExactly(401, 200);

            browser.click("button", "Sign out");
            browser.awaitText("main", "drover console");
            assertThat(statusOf(second)).isEqualTo(401);
            browser.open(link);
            browser.awaitText("main", "That link has been used");
        }
    }

    @Test
    void aScriptIsReadAsTheCliReadsItAndItsTextStaysText() {
        console.signIn(admin);
        console.visit("jobs/new", "Script");
        String script =
                "#!/bin/sh\n#SBATCH --array=1-3 -c 2 --switches=1\nprintf '\\033[31m%s\\033[0m\\n' '" + MARKUP + "'\n";
        browser.fill("text", script, "name", " " + MARKUP + " ", "memoryBytes", "2");
        console.visit("jobs", "Submit a job");
        browser.page.goBack();
        browser.click("button", "Submit");
        browser.awaitText(".problem", "Memory: '2' has no unit");
        browser.fill("memoryBytes", "0.25G");
        browser.click("button", "Submit");
        browser.awaitText(".problem", "Directory is missing");
        browser.fill("directory", cluster.client.scratch.toString());
        browser.click("button", "Submit");
        browser.awaitText(".warnings", "--switches");
        browser.photograph("submit-job");
        assertThat(admin.list("/v1/jobs?nameContains=BOLD")).isEmpty();

        browser.click("button", "Submit");
        browser.awaitText(".heading", MARKUP, "succeeded");
        JsonNode job = admin.list("/v1/jobs?nameContains=BOLD").get(0);
        assertThat(Stream.of("/counts/succeeded", "/spec/cpus", "/spec/memoryBytes", "/spec/name", "/spec/script")
                        .map(field -> job.at(field).asText()))
                .containsExactly("3", "2", Integer.toString(256 << 20), MARKUP, script);
        console.visit("jobs/" + job.get("id").asText() + ".2", "Output", MARKUP + "\n");
        assertThat(browser.texts("main img, main b")).isEmpty();
        assertThat(browser.page.evaluate(
                        "text => { try { document.body.innerHTML = text } catch (refusal) { return refusal.name } }",
                        MARKUP))
                .isEqualTo("TypeError");
        browser.faults.clear();
    }

    @Test
    void theServerReadsNoFileOfItsOwnForAJobFile() throws IOException {
        Path secret = Files.writeString(cluster.client.scratch.resolve("list"), "hidden\n");
        for (String line : List.of(
                "queue x from " + secret,
                "queue x matching " + secret + "*",
                "include : " + secret + "\nqueue",
                "include ifexist : " + secret + "\nqueue")) {
            HttpResponse<String> answer = admin.send(
                    "POST",
                    "/v1/job-files",
                    Api.write(Map.of(
                            "text", "executable = /bin/echo\narguments = $(x)\n" + line + "\n", "directory", "/")));
            assertThat(answer.statusCode()).isEqualTo(400);
            assertThat(answer.body()).contains("which the server cannot read").doesNotContain("hidden");
        }
    }

    @Test
    void aRefusedFormNamesItsFieldAndMakesNothingTwiceAndAVmHasAScreen() {
        admin.post("/v1/users", Map.of("name", "ada"));
        admin.post("/v1/quotas/ada/alter", Map.of("unfinished", 1));
        console.signIn(admin.withToken(
                admin.post("/v1/tokens", Map.of("user", "ada")).get("token").asText()));
        console.visit("vms/new", "Image", "base");
        browser.fill("image", "base", "name", "web", "count", "2");
        for (List<String> wrong : List.of(
                List.of("cpus", "0,5", "CPUs: '0,5' is not a number", "0.5"),
                List.of("cpus", "300", "CPUs is 300, which is out of range", "0.5"),
                List.of("cloudInit.sshKeys", "~/.ssh/id.pub", "is not a public key", ""),
                List.of("memoryBytes", "1K", "Memory is 1K, which is out of range. Give a value from 2M", "16M"))) {
            browser.fill(wrong.get(0), wrong.get(1));
            browser.click("button", "Create");
            browser.awaitText(".problem", wrong.get(2));
            browser.fill(wrong.get(0), wrong.get(3));
        }
        browser.click("button", "Create");
        browser.awaitText(".problem", "ask an operator to raise the quota. 1 of 2 were made");
        browser.photograph("create-vms");
        admin.post("/v1/quotas/ada/alter", Map.of("unfinished", 2));
        browser.fill("memoryBytes", "32M");
        browser.click("button", "Create");
        browser.awaitText("tbody", "web-1", "web-2", "running");
        assertThat(admin.list("/v1/vms?owner=ada"))
                .extracting(vm -> vm.at("/spec/memoryBytes").asInt() >> 20)
                .containsExactly(16, 32);

        console.visit("vms/web-1", "Connected", Guests.MARKER);
        eventually()
                .until(() -> browser.page
                        .evaluate(
                                "(canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width || 1, 16).data.some((byte, at) => at % 4 < 3 && byte))(document.querySelector('.screen canvas'))")
                        .equals(true));
        console.refused("cannot shrink. Give at least 1M.", "Grow", "diskSizeBytes", "1K");
        browser.click("button", "Delete");
        browser.page.goBack();
        eventually().untilAsserted(() -> assertThat(browser.texts("dialog")).isEmpty());
    }

    @ParameterizedTest
    @Tag("full")
    @ValueSource(
            strings = {
                "2G",
                "1.5GiB",
                "4 gb",
                ".5k",
                "512b",
                "2",
                "0,5G",
                "-1G",
                "2Gi",
                "1e3M",
                "90s",
                "1h30m",
                "01:30:00",
                "1.5d",
                "1:30",
                "5ms",
                "1m1h",
                "2H",
                "0.1s"
            })
    void aFormTakesTheSizesAndDurationsThatTheCliTakes(String text) {
        browser.open(console.url());
        Map<String, Function<String, Long>> readers =
                Map.of("size", Sizes::parse, "duration", typed -> Durations.seconds(Durations.parse(typed)));
        readers.forEach((name, reader) -> {
            String expected;
            try {
                expected = reader.apply(text).toString();
            } catch (RefusedException e) {
                expected = "refused";
            }
            assertThat(browser.page.evaluate(
                            "async ([name, text]) => { const values = await import('/console/values.js'); try { return String(values[name](text)) } catch { return 'refused' } }",
                            List.of(name, text)))
                    .as(name)
                    .isEqualTo(expected);
        });
    }
}
