package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a host's shutdown, or Drover's, ends has no result. Each job notes its pid and its supervisor's. */
class InterruptionsIT {
    private static final String SHUT_DOWN = "interrupted: its host was shut down";

    /** Its first run saves its work and exits 0 on TERM. Its second finishes. */
    private static final String CHECKPOINTS = """
            [ -e saved.$DROVER_JOB_ID ] && exit 0
            trap 'touch saved.$DROVER_JOB_ID; exit 0' TERM
            echo $$ $PPID >pids.$DROVER_JOB_ID
            sleep 600 & wait""";

    private static Site site;
    private static Api api;

    private record Pids(long job, long supervisor) {}

    @BeforeAll
    static void start() throws IOException {
        site = new Site();
        api = site.start("--cpus", "4", "--libvirt", "off").api();
    }

    @AfterAll
    static void stop() throws IOException {
        site.close();
    }

    @AfterEach
    void restore() {
        if (!site.isRunning("agent")) {
            site.local("up").ok();
        }
    }

    private static String submit(String shell, Object... fields) {
        return api.submit(
                shell,
                Stream.concat(Stream.of("workDir", site.scratch.toString()), Stream.of(fields))
                        .toArray());
    }

    private static String afterSuccessOf(String id) {
        return site.create("job", "submit", "--after-ok", id, "--", "true");
    }

    private static Pids pids(String id) {
        Path file = site.scratch.resolve("pids." + id);
        eventually().until(() -> Files.exists(file) && Site.read(file).endsWith("\n"));
        String[] both = Site.read(file).strip().split(" ", -1);
        return new Pids(Long.parseLong(both[0]), Long.parseLong(both[1]));
    }

    private static void shell(String script, Object... arguments) {
        site.run(Stream.concat(
                                Stream.of("sh", "-c", script, "sh"),
                                Stream.of(arguments).map(Object::toString))
                        .toList())
                .ok();
    }

    /** Only the first process is signalled, so the test does for the rest of its group what a shutdown would. */
    private static void terminate(Pids pids) {
        shell("kill -TERM $1; kill -TERM -$2", pids.supervisor(), pids.job());
    }

    private static void awaitGone(long pid) {
        eventually().until(() -> Site.commandLine(pid).isEmpty());
    }

    private static void assertInterrupted(String id, String reason) {
        JsonNode job = api.awaitJob(id, "failed");
        assertThat(job.get("reason").asText()).contains(reason);
        assertThat(job.has("exitCode")).as("%s has an exit code", job).isFalse();
    }

    private static void assertRanAgain(String id) {
        assertThat(api.awaitJob(id, "succeeded").get("attempt").asInt()).isEqualTo(2);
    }

    @Test
    void aJobThatExitsZeroAtAShutdownHasNotSucceeded() {
        String once = submit(CHECKPOINTS);
        String dependant = afterSuccessOf(once);
        String again = submit(CHECKPOINTS, "rerunnable", true);
        String plain = submit(CHECKPOINTS.replace("trap ", "touch saved.$DROVER_JOB_ID; : "), "rerunnable", true);
        String slow = submit(CHECKPOINTS.replace("exit 0' TERM", "sleep 600' TERM"), "rerunnable", true);
        List<Pids> all =
                Stream.of(once, again, plain, slow).map(InterruptionsIT::pids).toList();
        long agent = site.pid("agent");
        site.signal("TERM", agent);
        awaitGone(agent);

        all.forEach(InterruptionsIT::terminate);
        all.subList(0, 3).forEach(pids -> awaitGone(pids.supervisor()));
        eventually().until(() -> Files.exists(site.scratch.resolve("saved." + slow)));
        shell("kill -KILL $1 -$2", all.get(3).supervisor(), all.get(3).job());
        site.local("up").ok();

        assertInterrupted(once, SHUT_DOWN);
        api.awaitJob(dependant, "cancelled");
        List.of(again, plain, slow).forEach(InterruptionsIT::assertRanAgain);
    }

    @Test
    void theJobMayBeGoneBeforeItsSupervisorIsSignalled() {
        String id = submit(CHECKPOINTS);
        Pids pids = pids(id);

        shell("""
                kill -TERM -$2
                while read -r _ _ state _ </proc/$2/stat && [ $state != Z ]; do :; done
                kill -TERM $1; true""", pids.supervisor(), pids.job());

        assertInterrupted(id, SHUT_DOWN);
    }

    @Test
    void aJobThatOnlyItsUserSignalsKeepsItsResult() {
        String signalled = submit(CHECKPOINTS, "rerunnable", true);
        String killed = submit(CHECKPOINTS, "rerunnable", true);
        pids(signalled);
        api.awaitJob(signalled, "running");

        site.drover("job", "signal", signalled, "TERM").ok();
        site.signal("TERM", pids(killed).job());

        for (String id : List.of(signalled, killed)) {
            assertThat(api.awaitJob(id, "succeeded").get("attempt").asInt()).isOne();
        }
    }

    @Test
    void aJobThatIsStillBeingSetUpIsQueuedAgain() throws IOException {
        Path input = site.scratch.resolve("input");
        shell("mkfifo \"$1\"", input);
        String id = submit("true", "stdin", input.toString());
        Path record = site.data.resolve("agent/jobs/records/" + id + "-1");
        eventually().until(() -> Files.exists(record) && Site.read(record).contains("\0process="));

        site.local("down").ok();
        Files.delete(input);
        Files.createFile(input);
        site.local("up").ok();

        assertRanAgain(id);
    }

    @Test
    void rerunnableWorkAndItsDependantsGoOnAfterDownAndUp() {
        String once = submit(CHECKPOINTS);
        String again = submit(CHECKPOINTS, "rerunnable", true);
        List.of(once, again).forEach(InterruptionsIT::pids);
        String array = submit(
                "[ -e resumed ] && exit 0\n" + CHECKPOINTS, "rerunnable", true, "array", Map.of("indices", "0-5"));
        List<String> dependants = List.of(afterSuccessOf(again), afterSuccessOf(array));
        List.of(array + ".0", array + ".1").forEach(InterruptionsIT::pids);

        site.local("down").ok();
        shell("touch resumed");
        site.local("up").ok();

        assertRanAgain(again);
        assertRanAgain(array + ".0");
        api.awaitJob(array, "succeeded");
        dependants.forEach(id -> api.awaitJob(id, "succeeded"));
        assertInterrupted(once, "stopped by drover down");
    }

    @Test
    void aJobThatRequeuesItselfAtItsWalltimeRunsAgain() {
        String id = submit(
                """
                [ -e saved.$DROVER_JOB_ID ] && exit 0
                trap 'touch saved.$DROVER_JOB_ID; "$CLI" job requeue $DROVER_JOB_ID; exit 0' TERM
                sleep 600 & wait""",
                "rerunnable",
                true,
                "walltimeSeconds",
                2,
                "env",
                Map.of(
                        "CLI", System.getProperty("drover.distribution") + "/bin/drover",
                        "HOME", site.scratch.toString(),
                        "JAVA_HOME", System.getProperty("java.home")));

        assertRanAgain(id);
    }
}
