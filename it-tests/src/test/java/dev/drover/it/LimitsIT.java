package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each limit holds, or the host says that it does not. */
class LimitsIT {
    private static final String HOG = "dd if=/dev/zero of=/dev/null bs=200M count=1";

    private static Site site;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        api = site.start("--cpus", "4", "--gpus", "3", "--max-processes", "32", "--libvirt", "off")
                .api();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    /** The account that runs the tests may have no home to work in. */
    private static String submit(String shell, Object... fields) {
        return api.submit(
                shell,
                Stream.concat(Stream.of("workDir", "/"), Stream.of(fields)).toArray());
    }

    /** If it is not, the operator must be told why. */
    private static boolean enforced(String limit) {
        for (JsonNode line : api.get("/v1/hosts/local").get("notEnforced")) {
            if (line.asText().startsWith(limit + ": ")) {
                assertThat(line.asText()).containsAnyOf("may not make cgroups", "is not delegated");
                assertThat(site.drover("host", "show", "local").ok()).contains(line.asText());
                return false;
            }
        }
        return true;
    }

    private static void assertBreaks(String limit, String id, String reason) {
        if (enforced(limit)) {
            assertThat(api.awaitJob(id, "failed").get("reason").asText()).isEqualTo(reason);
        } else {
            api.awaitJob(id, "succeeded");
        }
    }

    private static String firstLine(String id) {
        return eventually()
                .until(() -> api.text("/v1/jobs/" + id + "/logs"), log -> log.endsWith("\n"))
                .strip();
    }

    @ParameterizedTest
    @ValueSource(strings = {"exec " + HOG, HOG + "; exit 0"})
    void memoryIsLimitedAlsoWhenOnlyAChildIsKilled(String shell) {
        assertBreaks("memory", submit(shell, "memoryBytes", 64 << 20), "out of memory: limit 64 MiB");
    }

    @Test
    void aJobWithinItsMemoryIsLeftAloneAndItsPeakIsKnown() {
        JsonNode job = api.awaitJob(submit(HOG, "memoryBytes", 256 << 20), "succeeded");
        assertThat(job.at("/usage/maxMemoryBytes").asLong()).isBetween(200L << 20, 256L << 20);
    }

    @Test
    void theProcessCountIsLimited() {
        String id = submit("for i in $(seq 64); do sleep 600 & done");
        assertBreaks("process count", id, "too many processes: limit 32");
    }

    @Test
    void walltimeEndsAJobThatIgnoresTermWhileTheAgentIsDead() {
        String id = submit("trap 'echo warned' TERM; echo $$; while :; do sleep 1 & wait; done", "walltimeSeconds", 3);
        long pid = Long.parseLong(firstLine(id).lines().findFirst().orElseThrow());
        site.kill("agent");
        eventually().until(() -> Site.commandLine(pid).isEmpty());
        site.local("up").ok();

        JsonNode job = api.awaitJob(id, "failed");
        assertThat(job.get("reason").asText()).isEqualTo("over walltime");
        assertThat(job.get("signal").asInt()).isEqualTo(9);
        assertThat(api.text("/v1/jobs/" + id + "/logs")).contains("warned");
    }

    @Test
    void noGpuIsHandedToTwoJobsAtOnce() {
        String shell = "echo \"[$CUDA_VISIBLE_DEVICES]\"; exec sleep 600";
        String two = submit(shell, "gpus", 2);
        assertThat(firstLine(two)).isEqualTo("[0,1]");
        String one = submit(shell, "gpus", 1);
        assertThat(firstLine(one)).isEqualTo("[2]");
        String none = submit(shell, "env", Map.of("CUDA_VISIBLE_DEVICES", "0"));
        assertThat(firstLine(none)).isEqualTo("[]");
        String waiting = submit(shell, "gpus", 1);
        assertThat(api.get("/v1/jobs/" + waiting).get("state").asText()).isEqualTo("queued");

        api.post("/v1/jobs/" + one + "/cancel");
        assertThat(firstLine(waiting)).isEqualTo("[2]");
        List.of(two, none, waiting).forEach(id -> api.post("/v1/jobs/" + id + "/cancel"));
        site.awaitEverySlotFree();
    }

    @Test
    void eachJobHasAPrivateTmpdirThatGoesWithIt() {
        String shell = "cd \"$TMPDIR\" && mkdir -p a/b && touch a/b/c && chmod 0 a/b a && stat -c '%a %n' \"$TMPDIR\"";
        List<String> lines = Stream.of(submit(shell), submit(shell))
                .map(id -> firstLine(api.awaitJob(id, "succeeded").get("id").asText()))
                .toList();

        assertThat(lines).doesNotHaveDuplicates().allSatisfy(line -> {
            assertThat(line).startsWith("700 /");
            assertThat(Path.of(line.substring("700 ".length()))).doesNotExist();
        });
    }
}
