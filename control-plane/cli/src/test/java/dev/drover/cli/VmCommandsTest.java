package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Environment;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VmCommandsTest {
    private FakeServer server;

    @TempDir
    Path dir;

    private final InputStream realInput = System.in;

    @BeforeEach
    void start() throws IOException {
        server = new FakeServer();
    }

    @AfterEach
    void stop() {
        System.setIn(realInput);
        server.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    vm reboot web --force           | POST /v1/vms/web/reboot             | {'graceSeconds':0}
    vm migrate web --host b         | POST /v1/vms/web/migrate            | {'host':'b'}
    vm save-disk web gold --disk 1  | POST /v1/vms/web/save-disk          | {'image':'gold','disk':1}
    vm snapshot create web s        | POST /v1/vms/web/snapshots          | {'name':'s'}
    vm snapshot revert web s        | POST /v1/vms/web/snapshots/s/revert | ``
    vm snapshot delete web s        | DELETE /v1/vms/web/snapshots/s      | ``
    """)
    void anOperationWaitsForItsOwnOutcome(String line, String request, String body) {
        server.answers(200, vm(4, "running")).answers(200, vm(4, "running")).answers(200, vm(4, "succeeded"));

        Run run = run(line);

        assertThat(run.status()).isZero();
        assertThat(run.out()).isEqualTo("VM 7: migrate to b succeeded\n");
        assertThat(server.asked.get(0).line()).isEqualTo(request);
        assertThat(server.asked.get(0).text()).isEqualTo(body);
        assertThat(server.lines().get(2)).startsWith("GET /v1/vms/7/wait?operation=4&");
    }

    @Test
    void aFailedOperationGivesItsReason() {
        server.answers(200, vm(4, "running")).answers(200, vm(4, "failed', 'reason': 'b has no room"));

        assertThat(run("vm migrate web"))
                .isEqualTo(new Run(1, "", "drover: VM 7: migrate to b failed: b has no room\n"));
    }

    @Test
    void aLaterOperationsSuccessIsNotTakenForOurs() {
        server.answers(200, vm(4, "running")).answers(200, vm(5, "succeeded"));

        Run run = run("vm migrate web");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("drover vm events 7");
    }

    @Test
    void asyncAsksOnce() {
        server.answers(200, vm(4, "running"));

        assertThat(run("vm migrate web --async")).isEqualTo(new Run(0, "VM 7: migrate to b is under way\n", ""));
    }

    @Test
    void aSuspendFailsIfTheVmStopsInstead() {
        server.answers(200, "{'id': '7', 'state': 'running'}").answers(200, "{'id': '7', 'state': 'stopped'}");

        assertThat(run("vm suspend web")).isEqualTo(new Run(1, "VM 7 is stopped\n", ""));
    }

    @Test
    void whyListsWhatRulesTheHostsOut() {
        server.answers(
                200,
                "{'id': '7', 'state': 'pending', 'rulings': [{'cause': 'no memory', 'count': 9, 'hosts': ['a', 'b']}]}");

        assertThat(run("vm why web").out())
                .isEqualTo("VM 7 is pending\nHOSTS  CAUSE      WHICH\n9      no memory  a,b,...\n");
    }

    @Test
    void aCountPrintsItsIdsInTheOrderOfTheNames() {
        server.routes(asked -> FakeServer.Answer.ok("{'id': '" + asked.text().replaceAll("\\D", "") + "'}"));

        assertThat(run("vm create --image a --name web --count 40").out().lines())
                .containsExactlyElementsOf(
                        IntStream.rangeClosed(1, 40).mapToObj(Integer::toString).toList());
    }

    @Test
    void aNetworkIsShownWithItsLeases() {
        server.answers(200, "{'name': 'n', 'spec': {'bridge': 'br0'}, 'addresses': 9, 'leased': 1}")
                .answers(200, "{'items': [{'ip': '10.0.0.5', 'mac': '02:00:0a:00:00:05', 'vm': '7'}]}");

        assertThat(run("network show n").out()).contains("1 of 9", "10.0.0.5  02:00:0a:00:00:05  7\n");
    }

    @Test
    void anImageThatArrivedDamagedIsDeleted() throws IOException {
        Files.writeString(dir.resolve("disk"), "abc");
        server.answers(200, "{'items': []}")
                .answers(201, "{'name': 'a', 'sha256': '00'}")
                .answers(200, "{}");

        Run run = run("image add a disk");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("ba7816bf8f01cfea", "damaged");
        assertThat(server.lines()).endsWith("DELETE /v1/images/a");
    }

    @Test
    void theConsoleTypesWhatIsPipedAndFollowsTheGuestToAnotherHost() {
        AtomicBoolean typed = new AtomicBoolean();
        AtomicInteger stage = new AtomicInteger();
        List<String> stages = List.of(
                "'running', 'host': 'a', 'attempt': 1",
                "'running', 'host': 'b', 'attempt': 2",
                "'stopped', 'host': 'b', 'attempt': 2");
        server.routes(asked -> {
            String line = asked.line();
            if (line.endsWith("console-input")) {
                typed.set(true);
                return FakeServer.Answer.ok("");
            } else if (line.endsWith("console-log?offset=-1")) {
                return new FakeServer.Answer(200, "#", 99);
            } else if (line.endsWith("offset=100") && typed.get() && stage.compareAndSet(0, 1)) {
                return new FakeServer.Answer(200, "one ", 100);
            } else if (line.endsWith("offset=104") && stage.compareAndSet(1, 2)) {
                return new FakeServer.Answer(200, "two", 104);
            }
            return FakeServer.Answer.ok(
                    line.contains("console-log") ? "" : "{'id': '7', 'state': " + stages.get(stage.get()) + "}");
        });
        System.setIn(new ByteArrayInputStream("x".getBytes(UTF_8)));

        Run run = run("vm console web --linger 1m");

        assertThat(run).isEqualTo(new Run(0, "one two", "VM 7 is now on b.\nVM 7 is stopped.\n"));
        assertThat(server.asked).extracting(FakeServer.Asked::text).containsOnlyOnce("{'base64':'eA=='}");
    }

    @Test
    void theConsoleTypesNothingAfterTheKeyThatLeaves() {
        server.routes(asked -> FakeServer.Answer.ok(
                asked.line().contains("console-") ? "" : "{'id': '7', 'state': 'running', 'host': 'a'}"));
        System.setIn(new ByteArrayInputStream("x\035y".getBytes(UTF_8)));

        assertThat(run("vm console web --linger 1h").status()).isZero();
        assertThat(server.asked)
                .extracting(FakeServer.Asked::text)
                .filteredOn(body -> !body.isEmpty())
                .containsExactly("{'base64':'eA=='}");
    }

    @Test
    void aStoppedVmHasNoConsole() {
        server.answers(200, "{'id': '7', 'state': 'stopped'}");

        assertThat(run("vm console web").err()).contains("VM 7 is stopped", "console-log 7");
    }

    private static String vm(int operation, String state) {
        return "{'id': '7', 'state': 'running', 'operation': {'number': " + operation
                + ", 'type': 'migrate', 'subject': 'b', 'state': '" + state + "'}}";
    }

    private Run run(String line) {
        return Run.of(
                new Environment(Map.of("DROVER_URL", server.url(), "DROVER_TOKEN", "secret"), dir),
                line.split(" ", -1));
    }

    @Test
    void snapshotsAreOnePageAndDatastoresOfOneNameAreWarnedOf() {
        server.answers(200, "{'items': [{'name': 's'}]}")
                .answers(200, "{'items': [{'name': 'nfs', 'id': 'x'}, {'name': 'nfs', 'id': 'y'}]}");

        assertThat(run("vm snapshot list web").out()).endsWith("\ns\n");
        assertThat(run("datastore list").err()).contains("different directories as nfs");
        assertThat(server.lines()).containsExactly("GET /v1/vms/web/snapshots", "GET /v1/datastores?limit=10000");
    }
}
