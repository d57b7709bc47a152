package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No output of a finished job is deleted before it has been delivered, and no error is too long to report. */
class KeptResultsIT {
    private static final String LONG_NAME = "x".repeat(70_000);

    private static Site site;
    private static Api api;

    @TempDir
    Path home;

    @BeforeAll
    static void start() throws IOException {
        site = new Site();
        api = site.start("--cpus", "4", "--libvirt", "off").api();
    }

    @AfterAll
    static void stop() throws IOException {
        site.close();
    }

    /** With no origin, its outputs go through the server. */
    private String submit(String shell, Map<String, Object> transfer) {
        return api.submit(shell, "workDir", home.toString(), "stdout", "said", "transfer", transfer);
    }

    private static String failure(String id) {
        return api.awaitJob(id, "failed").get("reason").asText();
    }

    private static Path keptPlace(String id) {
        assertThat(failure(id)).contains("its files are kept on local in " + site.data.resolve("agent/undelivered"));
        return Path.of(failure(id).replaceFirst(".* kept on local in ", ""));
    }

    private static String fetch(String id) {
        return site.drover("job", "fetch", id).ok();
    }

    @Test
    void outputsOverTheLimitStayOnTheHostAndTheRestReturn() {
        String id = submit(
                "echo hay; mkdir -p all deep/er; truncate -s 1025M all/big; echo a >all/small; echo b >deep/er/last",
                Map.of("outputs", List.of("all", "deep/er/last")));

        Path kept = keptPlace(id);
        assertThat(fetch(id)).contains("they take over 1024 MiB", kept.toString());
        assertThat(kept.resolve("all/big")).hasSize(1025L << 20);
        assertThat(home.resolve("all/big")).doesNotExist();
        assertThat(home.resolve("all/small")).hasContent("a");
        assertThat(home.resolve("last")).hasContent("b");
        assertThat(home.resolve("said")).hasContent("hay");
    }

    /** The archive is larger than what a server discards of any refused request. */
    @Test
    void aFullStoreTakesWhatFitsAndTheHostKeepsAll() throws SQLException {
        try (Connection database = site.database();
                Statement statement = database.createStatement()) {
            statement.execute("INSERT INTO parcel (owner, name, size_bytes) VALUES ('"
                    + api.get("/v1/whoami").get("name").asText() + "', 'filler', " + ((32L << 30) - (1 << 20)) + ")");
            try {
                String id = submit("echo hay; truncate -s 100M a-big; truncate -s 2M b-less; echo a >small", Map.of());

                Path kept = keptPlace(id);
                assertThat(fetch(id)).contains("would take over 32 GiB", kept.toString());
                assertThat(home.toFile().list()).containsExactlyInAnyOrder("said", "small");
                assertThat(site.run(List.of("tar", "-tf", kept.toString())).ok())
                        .isEqualTo("./_condor_stdout\n./small\n./b-less\n./a-big\n");
            } finally {
                statement.execute("DELETE FROM parcel WHERE name = 'filler'");
            }
        }
    }

    @Test
    void anOutputThatCannotBePackedCostsNoOther() {
        String id = submit(
                "mkdir a b all; echo 1 >a/out; echo 2 >b/out; echo 3 >all/good; ln -s nowhere all/bad",
                Map.of("outputs", List.of("all", "a/out", "b/out")));

        assertThat(keptPlace(id).resolve("b/out")).hasContent("2");
        fetch(id);
        assertThat(home.resolve("out")).hasContent("1");
        assertThat(home.resolve("all/good")).hasContent("3");
    }

    @Test
    void aMisnamedOutputIsKeptAndFetchNamesEachMember() {
        String array = api.submit(
                "echo hay >result",
                "workDir",
                home.toString(),
                "array",
                Map.of("indices", "1-2"),
                "transfer",
                Map.of("outputs", List.of("results")));
        api.awaitJob(array, "failed");

        Path kept = keptPlace(array + ".2");
        assertThat(kept.resolve("result")).hasContent("hay");
        assertThat(fetch(array))
                .contains(
                        "it made no results",
                        kept.toString(),
                        keptPlace(array + ".1").toString());
    }

    /** A FIFO in the output's place holds up the copy. */
    @Test
    void aShutdownWhileOutputsArePackedCostsNeitherThemNorTheResult() throws IOException {
        site.run(List.of("mkfifo", home.resolve("out").toString())).ok();
        Path file = Files.writeString(home.resolve("job"), """
                executable = /bin/sh
                transfer_executable = false
                initialdir = %s
                arguments = "-c 'echo $PPID >%<s/supervisor; echo hay >out'"
                should_transfer_files = YES
                queue""".formatted(home));
        String id = site.create("job", "submit", file.toString());
        Path noted = home.resolve("supervisor");
        eventually().until(() -> Files.exists(noted) && Site.read(noted).endsWith("\n"));
        ProcessHandle supervisor =
                ProcessHandle.of(Long.parseLong(Site.read(noted).strip())).orElseThrow();
        eventually()
                .until(() -> supervisor
                        .descendants()
                        .anyMatch(child -> Site.commandLine(child.pid()).startsWith("cp\0")));
        List<ProcessHandle> all =
                Stream.concat(Stream.of(supervisor), supervisor.descendants()).toList();

        site.kill("agent");
        all.forEach(ProcessHandle::destroy);
        all.forEach(ProcessHandle::destroyForcibly);
        Files.delete(home.resolve("out"));
        site.local("up").ok();

        assertThat(api.awaitJob(id, "succeeded").get("attempt").asInt()).isOne();
        assertThat(home.resolve("out")).hasContent("hay");
    }

    @Test
    void aBlankListReturnsEveryNewFileAndAMatchedDirectoryKeepsItsSlash() throws IOException {
        Files.createDirectories(home.resolve("plots/north"));
        Path file = Files.writeString(home.resolve("job"), """
                executable = /usr/bin/touch
                initialdir = %s
                arguments = $Fdb(place).png
                should_transfer_files = YES
                transfer_output_files =
                queue place matching dirs %<s/plots/*""".formatted(home));

        site.drover("job", "submit", "--wait", file.toString()).ok();

        assertThat(home.resolve("north.png")).exists();
    }

    @Test
    void aLogOutlastsAWeek() throws IOException {
        String id = endedDaysAgo(30);

        site.kill("agent");
        site.local("up").ok();

        // Housekeeping is serial, so the start's pruning is over once another job has been put away.
        endedDaysAgo(0);
        assertThat(site.drover("job", "logs", id).ok()).isEqualTo("hay\n");
    }

    @Test
    void aLogThatWasDroppedForRoomOrAgeSaysSo() throws IOException {
        String older = endedDaysAgo(9);
        String old = endedDaysAgo(8);
        String recent = endedDaysAgo(0);
        site.kill("agent");
        site.spawn(
                "agent",
                List.of("--socket", "private", "--libvirt", "off", "--keep-logs", "205h", "--log-space", "1M"));
        try {
            awaitDropped(older);
            assertThat(site.drover("job", "logs", old).ok()).isEqualTo("hay\n");

            awaitDropped(api.submit("head -c 2000000 /dev/zero"));
            assertThat(site.drover("job", "logs", recent).ok()).isEqualTo("hay\n");
        } finally {
            site.kill("agent");
            site.local("up").ok();
        }
    }

    private static void awaitDropped(String id) {
        eventually()
                .untilAsserted(() ->
                        assertThat(site.drover("job", "logs", id).err()).contains("no longer keeps", "--log-space"));
    }

    private static String endedDaysAgo(int days) throws IOException {
        String id = api.submit("echo hay");
        api.awaitJob(id, "succeeded");
        eventually().until(() -> !Files.exists(site.data.resolve("agent/jobs/records/" + id + "-1")));
        Files.setLastModifiedTime(
                site.data.resolve("agent/jobs/logs/" + id + "-1.log"),
                FileTime.from(Instant.now().minus(Duration.ofDays(days))));
        return id;
    }

    @Test
    void anErrorOfAnyLengthEndsItsJob() throws IOException {
        Map<String, String> causes = Map.of(
                api.submit("true", "workDir", "/" + LONG_NAME), "cannot enter the working directory",
                api.submit("true", "stdout", "/" + LONG_NAME), "cannot write output",
                api.submit("true", "stdin", "/" + LONG_NAME), "cannot read input",
                api.submit("true", "command", List.of("/" + LONG_NAME)), "cannot execute");
        causes.forEach((id, cause) -> assertThat(failure(id))
                .startsWith(cause)
                .endsWith("File name too long")
                .hasSizeLessThan(1100));

        Path script = Files.writeString(
                home.resolve("job"), "#PBS -v A=" + LONG_NAME + "\n#PBS -o " + "$A".repeat(10_000) + "\ntrue\n");
        long agent = site.pid("agent");
        assertThat(failure(site.create("job", "submit", script.toString()))).endsWith("File name too long");
        assertThat(Site.commandLine(agent)).isNotEmpty();

        assertThat(failure(submit("true", Map.of("outputs", List.of(LONG_NAME)))))
                .contains("it made no xxx")
                .hasSizeLessThan(1300);
    }
}
