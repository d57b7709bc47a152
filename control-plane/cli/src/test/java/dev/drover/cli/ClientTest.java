package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Environment;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClientTest {
    private FakeServer server;

    @TempDir
    Path dir;

    @BeforeEach
    void start() throws IOException {
        server = new FakeServer();
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aCreateIsRepeatedUnderOneKeyUntilItIsAnswered() {
        server.answers(429, "{'detail': 'Busy.'}", "Retry-After", "0")
                .hangsUp()
                .hangsUp()
                .answers(503, "{}")
                .answers(201, "{'id': '7'}");

        assertThat(run("job submit -- true").out()).isEqualTo("7\n");
        assertThat(server.asked).hasSize(5).allSatisfy(asked -> {
            assertThat(asked.key()).isNotBlank().isEqualTo(server.asked.get(0).key());
            assertThat(asked.authorization()).isEqualTo("Bearer secret");
        });
    }

    @Test
    void givingUpOnACreateTellsTheKeyThatRepeatsIt() {
        server.answers(503, "{'detail': 'Busy.'}", "Retry-After", "3600");

        Run run = run("job submit -- true");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err())
                .contains("Busy.", "--idempotency-key " + server.asked.get(0).key());
    }

    @Test
    void eachVmOfACountHasItsOwnKeyAndThoseMadeAreToldAfterARefusal() {
        server.routes(asked -> asked.key().equals("k/3")
                ? new FakeServer.Answer(507, "{'detail': 'Full.'}", -1)
                : FakeServer.Answer.ok("{'id': '" + asked.key() + "'}"));

        Run run = run("vm create --image a --count 60 --idempotency-key k");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).isEqualTo("drover: Full.\n");
        assertThat(run.out().lines())
                .doesNotHaveDuplicates()
                .startsWith("k")
                .containsExactlyInAnyOrderElementsOf(server.asked.stream()
                        .map(FakeServer.Asked::key)
                        .filter(key -> !key.equals("k/3"))
                        .toList());
    }

    @Test
    void hangingUpLeavesNoThreadForTheExitToWaitFor() throws InterruptedException {
        server.answers(201, "{'id': '7'}");
        assertThat(run("job submit -- true").out()).isEqualTo("7\n");
        List<Thread> relays = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("relay"))
                .toList();
        Client.hangUp();
        for (Thread relay : relays) {
            relay.join(10_000);
        }
        assertThat(relays).isNotEmpty().noneMatch(Thread::isAlive);
    }

    @Test
    void aRefusedConnectionIsStatusThree() {
        server.close();

        assertThat(run("job submit -- true").status()).isEqualTo(3);
    }

    @Test
    void aBadTokenIsExplainedEvenForAPost() {
        server.answers(401, "{'detail': 'Wrong token.'}", "WWW-Authenticate", "Bearer");

        assertThat(run("job submit -- true")).isEqualTo(new Run(1, "", "drover: Wrong token.\n"));
    }

    @Test
    void anActionGoesOnPastARefusalAndEncodesNames() {
        server.answers(404, "{'detail': 'No such job.'}").answers(200, "{'id': '2', 'state': 'cancelled'}");

        assertThat(run("job cancel a/é+? 2")).isEqualTo(new Run(1, "Job 2 was cancelled\n", "drover: No such job.\n"));
        assertThat(server.lines()).containsExactly("POST /v1/jobs/a%2F%C3%A9%2B%3F/cancel", "POST /v1/jobs/2/cancel");
    }

    @Test
    void aListIsAllItsPagesAsOneArray() throws IOException {
        server.answers(200, "{'items': [{'id': '1', 'new': 0.10}], 'next': 'c'}")
                .answers(200, "{'items': [{'id': '2'}]}");

        assertThat(Json.MAPPER.readTree(run("-o json job list").out()))
                .hasToString("[{\"id\":\"1\",\"new\":0.1},{\"id\":\"2\"}]");
        assertThat(server.lines().get(1))
                .contains("state=queued%2Cheld", "cursor=c")
                .doesNotContain("succeeded");
    }

    @Test
    void aWaitOutlastsARestartAndFailsWithTheJob() {
        server.answers(200, "{'id': '5', 'state': 'running'}")
                .hangsUp()
                .hangsUp()
                .answers(200, "{'id': '5', 'state': 'failed', 'reason': 'oom'}");

        Run run = run("job wait render");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.out()).isEqualTo("Job 5 failed: oom\n");
        assertThat(server.lines().get(3)).startsWith("GET /v1/jobs/5/wait");
    }

    @Test
    void aWaitThatTimesOutSaysWhereTheJobStands() {
        server.answers(200, "{'id': '5', 'state': 'queued', 'reason': 'no room'}");

        assertThat(run("job wait 5 --timeout 0s"))
                .isEqualTo(new Run(1, "", "drover: Timed out. Job 5 is queued: no room.\n"));
    }

    @Test
    void allVmsAreToldToStopBeforeAnyIsWaitedFor() {
        server.answers(200, "{'id': '1'}")
                .answers(200, "{'id': '2'}")
                .answers(200, "{'id': '1', 'state': 'stopped'}")
                .answers(200, "{'id': '2', 'state': 'stopped'}");

        assertThat(run("vm stop a b --force --wait").out()).isEqualTo("VM 1 is stopped\nVM 2 is stopped\n");
        assertThat(server.lines()).startsWith("POST /v1/vms/a/stop", "POST /v1/vms/b/stop");
        assertThat(server.asked.get(0).body().array()).asString(UTF_8).isEqualTo("{\"graceSeconds\":0}");
    }

    @Test
    void aLogResumesWhereItBrokeOff() {
        server.breaksOffAfter("é\n").answers(200, "two\n");

        assertThat(run("job logs -f 1").out()).isEqualTo("é\ntwo\n");
        assertThat(server.lines().get(1)).isEqualTo("GET /v1/jobs/1/logs?follow=true&offset=3");
    }

    @Test
    void aSilentHostIsNotAskedAgain() {
        server.answers(503, "{'code': 'host-unreachable', 'detail': 'Silent.'}");

        assertThat(run("job logs 1")).isEqualTo(new Run(1, "", "drover: Silent.\n"));
    }

    @Test
    void theFeedResumesAfterItsLastWholeEvent() throws IOException {
        server.breaksOffAfter(": alive\n\nid: 1\ndata: {'position': 1}\n\nid: 2\ndata: {'posi")
                .answers(200, "data:{'position': 2}\n\n");

        assertThat(Json.MAPPER.readTree(run("events -o json").out()))
                .hasToString("[{\"position\":1},{\"position\":2}]");
        assertThat(server.lines().get(1)).endsWith("after=1");
    }

    @Test
    void anImageArrivesWholeOnASecondTry() throws Exception {
        byte[] image = new byte[(3 << 20) + 1];
        new Random(1).nextBytes(image);
        Files.write(dir.resolve("disk"), image);
        String sum =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(image));
        server.answers(200, "{'items': []}").hangsUp().answers(201, "{'name': 'a', 'sha256': '" + sum + "'}");

        assertThat(run("image add a disk").out()).isEqualTo("a\n");
        assertThat(server.asked.get(2).body().array()).isEqualTo(image);
    }

    @Test
    void aSavedTokenIsUsedOnlyWithItsOwnUrl() throws IOException {
        Files.writeString(dir.resolve("client.json"), "{\"url\": \"" + server.url() + "/\", \"token\": \"saved\"}");
        server.answers(200, "{'items': []}");

        Run elsewhere = Run.of(
                new Environment(Map.of("DROVER_CONFIG", "client.json", "DROVER_URL", server.url()), dir), "vm", "list");
        Run usual = Run.of(
                new Environment(Map.of("HOME", dir.toString(), "DROVER_DATA_DIR", dir.toString()), dir), "vm", "list");

        assertThat(elsewhere.err()).contains("DROVER_TOKEN is not");
        assertThat(usual.status()).isZero();
        assertThat(server.asked).extracting(FakeServer.Asked::authorization).containsExactly("Bearer saved");
    }

    @Test
    void aPathThatNoFileCanHaveIsRefusedInOneLine() throws IOException {
        Files.writeString(
                dir.resolve("job.json"),
                "{\"command\": [\"x\"], \"transfer\": {\"inputs\": [{\"path\": \"a\\u0000b\"}]}}");
        Run run = run("job submit job.json");
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("cannot be a file's name").hasLineCount(1);
        assertThat(server.asked).isEmpty();
    }

    private Run run(String line) {
        return Run.of(
                new Environment(Map.of("DROVER_URL", server.url(), "DROVER_TOKEN", "secret"), dir),
                line.split(" ", -1));
    }
}
