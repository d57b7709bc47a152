package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Browser;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Images and saved disks outlive any one server. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ImageCopiesIT {
    private static Servers cluster;
    private static Servers.Server first;
    private static Servers.Server second;
    private static Servers.Server third;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        cluster = new Servers();
        cluster.start(3, 0);
        first = cluster.all.get(0);
        second = cluster.all.get(1);
        third = cluster.all.get(2);
    }

    @AfterAll
    static void down() {
        cluster.close();
    }

    private static HttpResponse<String> upload(Servers.Server through, String name, String content) {
        return through.api().send("POST", "/v1/images?name=" + name, content);
    }

    private static String added(Servers.Server through, String name, String content) {
        HttpResponse<String> answer = upload(through, name, content);
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(201);
        return Api.parse(answer.body()).get("sha256").asText();
    }

    private static Path file(Servers.Server server, String sha256) {
        return server.site.data.resolve("server/images/" + sha256);
    }

    private static long files(String sha256) {
        return cluster.all.stream()
                .filter(server -> Files.exists(file(server, sha256)))
                .count();
    }

    private static void awaitCopies(String image, int copies) {
        eventually()
                .untilAsserted(() -> assertThat(first.api()
                                .get("/v1/images/" + image)
                                .path("copies")
                                .asInt(-1))
                        .isEqualTo(copies));
    }

    private static String doctor() {
        return cluster.client.drover("doctor").out().replaceAll("\\s+", " ");
    }

    @Test
    @Order(1)
    void anAcknowledgedImageIsOnASecondServerAndOneThatIsDeletedOrRefusedIsOnNone() throws IOException {
        String content = "0123456789abcdef".repeat(3 << 20);
        String sha256 = added(first, "large", content);
        assertThat(files(sha256)).isGreaterThanOrEqualTo(2);
        awaitCopies("large", 3);
        assertThat(Files.mismatch(file(first, sha256), file(third, sha256))).isEqualTo(-1);
        assertThat(doctor()).contains("Each image is on at least two servers");

        assertThat(upload(second, "large", "y".repeat(1 << 20)).statusCode()).isEqualTo(409);
        assertThat(upload(second, "empty", "").statusCode()).isEqualTo(400);
        assertThat(upload(second, "wrong&sha256=" + sha256, "z".repeat(1 << 20)).statusCode())
                .isEqualTo(400);
        cluster.client.drover("image", "delete", "large").ok();
        eventually()
                .untilAsserted(() -> assertThat(cluster.all)
                        .allSatisfy(server -> assertThat(file(server, "")).isEmptyDirectory()));
    }

    @Test
    @Order(2)
    void aSavedDiskIsOnASecondServerWhenItsOperationSucceeds() throws IOException {
        cluster.addHost("--libvirt", "private", "--accelerator", "tcg").start();
        cluster.awaitHostsUp();
        Guests.addImage(cluster.client, "tiny");
        String vm = Guests.create(cluster.client, "tiny", 1, "1").get(0);
        Guests.awaitBoots(first.api(), vm, 1);
        cluster.client.drover("vm", "stop", "--wait", vm).ok();
        first.api().post("/v1/vms/" + vm + "/save-disk", Map.of("image", "saved"));
        eventually()
                .until(() -> first.api()
                        .get("/v1/vms/" + vm)
                        .at("/operation/state")
                        .asText()
                        .equals("succeeded"));
        long files = files(first.api().get("/v1/images/saved").get("sha256").asText());
        Guests.delete(cluster.client, List.of(vm));
        assertThat(files).isGreaterThanOrEqualTo(2);
    }

    @Test
    @Order(3)
    void anImageThatNoServerHasSaysSoAndItsOwnBytesMendIt() throws IOException {
        String content = "lost".repeat(1 << 18);
        String sha256 = added(first, "lost", content);
        for (Servers.Server server : cluster.all) {
            Files.deleteIfExists(file(server, sha256));
        }
        assertThat(second.api().get("/v1/images/lost").path("copies").asInt(-1)).isZero();
        assertThat(cluster.client.drover("image", "list").ok())
                .containsPattern("lost .* 0 +no server that is up has its bytes");
        assertThat(doctor()).contains("No server that is up has the bytes of 'lost'", "drover image add");
        try (Browser browser = new Browser()) {
            browser.open(first.url() + "/#login="
                    + first.api().post("/v1/logins").get("token").asText());
            browser.awaitText("main", "The image lost is missing");
            browser.photograph("missing-image");
            browser.page.evaluate("location.hash = '#/images'");
            browser.awaitText("main", "no server that is up has its bytes");
            assertThat(browser.faults).isEmpty();
        }

        added(third, "lost", content);
        awaitCopies("lost", 3);
        assertThat(first.api().get("/v1/images/lost").has("reason")).isFalse();
    }

    @Test
    @Order(4)
    void aServerThatLostItsFilesGetsThemAgainButNeverFromADamagedCopy() throws IOException {
        String content = "kept".repeat(1 << 20);
        String kept = added(first, "kept", content);
        String damaged = added(first, "damaged", "good".repeat(1 << 18));
        third.kill();
        // One copy of each is left, as in a cluster that was upgraded from 0.1.0.
        for (Servers.Server server : List.of(second, third)) {
            Files.deleteIfExists(file(server, kept));
        }
        Files.writeString(file(first, damaged), "evil".repeat(1 << 18));
        for (Servers.Server server : List.of(second, third)) {
            Files.deleteIfExists(file(server, damaged));
        }
        third.start();
        third.awaitReady();

        eventually().until(() -> files(kept) == 3);
        assertThat(Site.read(file(third, kept))).isEqualTo(content);
        awaitCopies("damaged", 0);
        assertThat(file(first, damaged + ".damaged")).exists();
    }

    @Test
    @Order(5)
    void aServerThatFreezesInTheMiddleOfAnUploadIsLeftBehind() throws Exception {
        Api api = first.api();
        try (SubmissionPublisher<ByteBuffer> body = new SubmissionPublisher<>()) {
            CompletableFuture<HttpResponse<String>> answer = CompletableFuture.supplyAsync(() -> api.send(
                    api.request("/v1/images?name=slow").POST(HttpRequest.BodyPublishers.fromPublisher(body)),
                    HttpResponse.BodyHandlers.ofString()));
            eventually().until(body::hasSubscribers);
            body.submit(ByteBuffer.allocate(1 << 20));
            eventually().untilAsserted(() -> assertThat(file(third, "")).isDirectoryContaining("glob:**/upload-*"));
            third.signal("STOP");
            for (int i = 0; i < 16; i++) {
                body.submit(ByteBuffer.allocate(1 << 20));
            }
            body.close();
            assertThat(answer.get().statusCode()).as(answer.get().body()).isEqualTo(201);
            assertThat(file(second, Api.parse(answer.get().body()).get("sha256").asText()))
                    .hasSize(17 << 20);
        } finally {
            third.kill();
        }
    }

    @Test
    @Order(6)
    void theLastServerTakesNoImageUntilItIsToldThatItIsTheOnlyOne() throws IOException {
        third.kill();
        second.kill();
        first.kill();
        first.start();
        first.awaitReady();
        String content = "solo".repeat(1 << 18);
        HttpResponse<String> refused = upload(first, "solo", content);
        assertThat(refused.statusCode()).isEqualTo(503);
        assertThat(refused.body()).contains("No other server is up", "--only-server");
        assertThat(first.api().column("/v1/images", "name")).doesNotContain("solo");
        assertThat(doctor()).contains("Only one of this cluster's servers is up");

        first.kill();
        first.site.launch(
                "server",
                List.of("--port", Integer.toString(URI.create(first.url()).getPort()), "--only-server"));
        first.awaitReady();
        added(first, "solo", content);
        second.start();
        awaitCopies("solo", 2);
    }
}
