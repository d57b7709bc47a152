package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Environment;
import dev.drover.cli.terminal.Sparkline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OwnerCommandsTest {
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
    void aPolicyGoesToItsTarget() {
        server.answers(200, "{}").answers(200, "{}").answers(200, "");

        run("policy set --preset desktop kill=a");
        run("policy set --label room=101 START=true");
        Run deleted = run("policy delete --host a");

        assertThat(server.lines())
                .containsExactly(
                        "PUT /v1/policies/default",
                        "PUT /v1/policies/label%3Aroom%3D101",
                        "DELETE /v1/policies/host%3Aa");
        assertThat(body(0)).isEqualTo("{'preset':'desktop','expressions':{'KILL':'a'}}");
        assertThat(deleted.out()).isEqualTo("Policy host:a is deleted\n");
    }

    @Test
    void aHostShowsThePolicyInForceAsAFileThatSetsItAgain() throws IOException {
        String expressions = "{'START':'regexp(\\'a$(b)#\\', c)','KILL':'a // why\\n&& b'}";
        server.answers(200, "{'policy': 'label:lab'}")
                .answers(200, "{'target': 'label:lab', 'expressions': " + expressions + "}")
                .answers(200, "{}");

        Files.writeString(dir.resolve("saved"), run("policy show --host a").out());
        run("policy set --file saved");

        assertThat(server.lines()).startsWith("GET /v1/hosts/a", "GET /v1/policies/label%3Alab");
        assertThat(body(2)).isEqualTo("{'expressions':" + expressions + "}");
    }

    @Test
    void aSyntaxErrorIsPointedAtInTheExpandedText() {
        Run run = run("policy set START=$(HOUR)>>>>1");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err())
                .startsWith("  (60 * 60)>>>>1\n              ^\n")
                .contains("START: Syntax error at column 13");
        assertThat(server.asked).isEmpty();
    }

    @Test
    void aPolicyForAnUnknownHostIsSetWithAWarning() {
        server.answers(200, "{}").answers(404, "{'detail': 'There is no host b.'}");

        Run run = run("policy set --host b START=true");

        assertThat(run.status()).isZero();
        assertThat(run.err()).contains("warning", "There is no host b.");
    }

    @Test
    void labelsAreSetAndRemoved() {
        server.answers(200, "{'name': 'a', 'labels': {'lab': 'true'}, 'policy': 'label:lab'}")
                .answers(200, "{}");

        assertThat(run("host label a lab room=1").out()).contains("lab=true", "label:lab");
        run("host unlabel a lab room");

        assertThat(body(0)).isEqualTo("{'set':{'lab':'true','room':'1'}}");
        assertThat(body(1)).isEqualTo("{'remove':['lab','room']}");
    }

    @Test
    void aHostSaysWhenItsOwnerKeepsIt() {
        server.answers(200, """
                {'name': 'a', 'state': 'up', 'ownerPresent': true, 'reason': 'START is false',
                 'processors': {'cores': 1, 'threads': 2}, 'ownerLoad': 0.996, 'ownerLoadOneMinute': 1.0E-4}""");

        assertThat(run("host show a").out())
                .contains(
                        "keeps it from taking work",
                        "START is false",
                        "1 core, 2 threads",
                        "1.00 now, 0.00 over a minute");
    }

    @Test
    void aSlotShowsItsSamplesAndWhatItCounts() {
        server.answers(200, """
                {'id': 'a/1', 'resources': {'cpus': 2}, 'load': 1, 'loadOneMinute': 0.25, 'processCount': 41,
                 'samples': [{'at': '2030-01-01T00:00:00Z', 'load': 0}, {'at': '2030-01-01T00:00:02Z', 'load': 1}],
                 'processes': [{'pid': 7, 'name': 'a\\u001b[2J', 'state': 'R', 'cpuSeconds': 1.5, 'memoryBytes': 1024}],
                 'unkillable': {'pid': 8, 'name': 'dd', 'state': 'D'}}""");

        assertThat(run("slot show a/1").out())
                .contains("▁▅  0 to 2.00", "1.5s", "a\\u001b[2J", "and 40 more", "process 8 (dd), in state D");
    }

    @Test
    void severalHostsAreRemovedPastARefusal() {
        server.answers(409, "{'detail': 'It is up.'}").answers(200, "");
        assertThat(run("host remove a b")).isEqualTo(new Run(1, "Host b is deleted\n", "drover: It is up.\n"));
    }

    @Test
    void aNoteIsTheWordsAfterTheHost() {
        server.answers(200, "{'capacity': {}}").answers(200, "{'capacity': {}}");
        run("host note a new fan");
        run("host note a");
        assertThat(List.of(body(0), body(1))).containsExactly("{'text':'new fan'}", "{'text':''}");
    }

    @Test
    void topCountsAJobOnSeveralHostsOnce() {
        server.answers(200, "{'waitingJobs': 3, 'waitingVms': 0}")
                .answers(200, "{}")
                .answers(200, "{'items': [{'workload': 'job/1'}, {'workload': 'job/1'}, {'workload': 'vm/1'}, {}]}");
        assertThat(run("top").out()).contains("Jobs:  1 in slots, 3 waiting", "VMs:   1 in slots, 0 waiting");
    }

    @Test
    void aPlotKeepsAPeakThatSharesAColumn() {
        assertThat(Sparkline.of(new double[] {0, 0, 0, 4, 0, 0, 0}, 4, 3)).isEqualTo("▁█▁");
    }

    private String body(int request) {
        return new String(server.asked.get(request).body().array(), UTF_8).replace('"', '\'');
    }

    private Run run(String line) {
        return Run.of(
                new Environment(Map.of("DROVER_URL", server.url(), "DROVER_TOKEN", "secret"), dir),
                line.split(" ", -1));
    }
}
