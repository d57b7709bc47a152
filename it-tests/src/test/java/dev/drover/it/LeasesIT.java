package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Lockspaces and leases as an operator and a user meet them, on one host. */
class LeasesIT {
    private static Site site;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        api = site.start("--cpus", "4").api();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    private static Path joined(String name) {
        Path file = site.scratch.resolve(name + " leases");
        assertThat(site.create("lockspace", "create", name, file.toString(), "--io-timeout", "2s"))
                .isEqualTo(name);
        site.drover("lease", "create", name + "/db").ok();
        assertThat(site.drover("lockspace", "join", name).ok()).containsPattern("local +1 +joined +1");
        return file;
    }

    private static JsonNode member(String lockspace) {
        return api.get("/v1/lockspaces/" + lockspace).at("/members/0");
    }

    /** Zero means free. */
    private static long timestamp(Path file, long offset) throws IOException {
        return ByteBuffer.wrap(Files.readAllBytes(file))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong((int) offset + 152);
    }

    @Test
    void aLeaseMakesAJobASingletonAndKeepsItsLockspaceFromBeingLeft() throws IOException {
        Path file = joined("one");
        String first = site.create("job", "submit", "--lease", "one/db", "--", "sleep", "600");
        api.awaitJob(first, "running");
        String second = site.create("job", "submit", "--lease", "one/db", "--", "sleep", "600");
        assertThat(site.drover("job", "why", second).ok())
                .contains("waiting for the lease one/db, which job/" + first + " has on local");
        eventually()
                .untilAsserted(
                        () -> assertThat(site.drover("lease", "show", "one/db").ok())
                                .contains("job/" + first + " on local", ":1048576"));
        assertThat(timestamp(file, 1 << 20)).isPositive();
        assertThat(site.drover("lockspace", "leave", "one").err()).contains("job/" + first + " holds one/db");
        assertThat(site.drover("doctor", "local").ok()).contains("It has no watchdog");

        api.post("/v1/jobs/" + first + "/cancel");
        api.awaitJob(second, "running");
        assertThat(site.drover("lockspace", "leave", "one", "--force").ok()).contains("left");
        api.awaitJob(second, "failed");
        assertThat(timestamp(file, 0)).isZero();
        assertThat(site.drover("job", "submit", "--lease", "one/none", "--", "true")
                        .err())
                .contains("There is no lease 'one/none'");
    }

    @Test
    void sharersRunTogetherAndAJoinMayFollowALeaveAtOnce() {
        joined("two");
        List<String> sharers = Stream.generate(
                        () -> site.create("job", "submit", "--lease", "two/db:shared", "--", "sleep", "600"))
                .limit(2)
                .toList();
        sharers.forEach(job -> api.awaitJob(job, "running"));
        String alone = api.submit("true", "leases", List.of(Map.of("lease", "two/db")));
        assertThat(api.get("/v1/jobs/" + alone + "/wait?timeoutSeconds=1")
                        .get("state")
                        .asText())
                .isEqualTo("queued");
        sharers.forEach(job -> api.post("/v1/jobs/" + job + "/cancel"));
        api.awaitJob(alone, "succeeded");
        eventually().until(() -> member("two").get("holdings").isEmpty());
        api.post("/v1/hosts/local/leave-lockspaces", Map.of("names", List.of("two"), "async", true));
        assertThat(api.post("/v1/hosts/local/join-lockspaces", Map.of("names", List.of("two")))
                        .at("/items/0/state")
                        .asText())
                .isEqualTo("joined");
        eventually()
                .untilAsserted(
                        () -> assertThat(site.drover("lockspace", "show", "two").ok())
                                .containsPattern("1 +local +\\d +live"));
    }

    @Test
    void whatIsOnDiskIsNeverFormattedOverAndAJoinMakesNoFile() throws IOException {
        Path data = Files.writeString(site.scratch.resolve("data"), "x".repeat(2 << 20));
        assertThat(site.drover("lockspace", "create", "bad", data.toString()).err())
                .contains(data.toString());
        assertThat(site.drover("lockspace", "create", "bad", data.toString(), "--adopt")
                        .err())
                .contains(data.toString());
        assertThat(Site.read(data)).isEqualTo("x".repeat(2 << 20));
        assertThat(api.column("/v1/lockspaces", "name")).doesNotContain("bad");

        Path gone = site.scratch.resolve("gone");
        site.drover("lockspace", "create", "bad", gone.toString()).ok();
        Files.delete(gone);
        assertThat(site.drover("lockspace", "join", "bad").err()).contains("has failed", gone.toString());
        assertThat(gone).doesNotExist();
        site.drover("lockspace", "leave", "bad").ok();
    }

    @Test
    @Tag("full")
    void anAgentRestartsUnderALeasedVmWithTheSameQemuAndGenerationAndFreesWhatIsUnused() throws IOException {
        Path unused = joined("idle");
        site.drover("lockspace", "create", "busy", site.scratch.resolve("busy").toString(), "--io-timeout", "4s")
                .ok();
        site.drover("lease", "create", "busy/vm").ok();
        site.drover("lockspace", "join", "busy").ok();
        Guests.addImage(site, "tiny");
        String vm = site.create("vm", "create", "--image", "tiny", "--memory", "16M", "--lease", "busy/vm");
        Guests.awaitBoots(site, vm, 1);
        List<Long> qemu = site.qemus();

        for (String signal : List.of("TERM", "KILL")) {
            long agent = site.pid("agent");
            site.signal(signal, agent);
            eventually().until(() -> Site.commandLine(agent).isEmpty());
            assertThat(timestamp(unused, 0) == 0)
                    .as("the unused lockspace is free after %s", signal)
                    .isEqualTo(signal.equals("TERM"));
            long lastRenewal = timestamp(site.scratch.resolve("busy"), 0);
            assertThat(lastRenewal).isPositive();
            site.local("up").ok();
            eventually()
                    .until(() -> timestamp(site.scratch.resolve("busy"), 0) > lastRenewal
                            && timestamp(unused, 0) > 0
                            && member("idle").get("state").asText().equals("joined"));
            assertThat(member("busy").get("generation").asInt()).isEqualTo(1);
            assertThat(member("busy").at("/holdings/0/workload").asText()).isEqualTo("vm/" + vm);
            assertThat(site.qemus()).isEqualTo(qemu);
        }
        Guests.delete(site, List.of(vm));
        assertThat(timestamp(site.scratch.resolve("busy"), 1 << 20)).isZero();
    }
}
