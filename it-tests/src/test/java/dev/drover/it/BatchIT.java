package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Dependencies, arrays, queues, preemption and accounting on real processes, with the server killed in the middle. */
class BatchIT {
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

    private static String submit(String shell, String... flags) {
        return site.create(Stream.of(Stream.of("job", "submit"), Stream.of(flags), Stream.of("--", "sh", "-c", shell))
                .flatMap(words -> words)
                .toArray(String[]::new));
    }

    private static String until(String file) {
        return "until test -e " + file + "; do sleep 0.1; done; ";
    }

    private static void touch(String file) throws IOException {
        Files.createFile(site.scratch.resolve(file));
    }

    private static List<String> lines(String file) {
        return Site.read(site.scratch.resolve(file)).lines().toList();
    }

    private static void killServerWhile(String fileAppears) throws IOException {
        site.kill("server");
        touch(fileAppears);
        site.local("up").ok();
    }

    @Test
    void aDiamondAndACappedArrayWithAFailingMemberSurviveTheServer() throws IOException {
        String top = submit("echo top >> diamond");
        String left = submit(until("go") + "echo left >> diamond", "--after-ok", top);
        String right = submit("echo right >> diamond", "--after-ok", top);
        String bottom = submit("echo bottom >> diamond", "--after-ok", left, "--after-ok", right);
        String array = submit(
                "echo + >> members; " + until("go") + "echo - >> members; test $DROVER_ARRAY_INDEX != 3",
                "--array",
                "1-5%2");
        String never = submit("true", "--after-ok", array);
        String rescue = submit("true", "--after-not-ok", array);
        api.awaitJob(right, "succeeded");
        api.awaitJob(array + ".2", "running");
        assertThat(site.drover("job", "why", bottom).ok()).contains("waiting for job " + left + " to succeed");

        killServerWhile("go");
        site.drover("job", "wait", bottom, rescue).ok();
        assertThat(lines("diamond")).containsExactly("top", "right", "left", "bottom");
        assertThat(api.awaitJob(array, "failed").get("counts").toString()).isEqualTo("{\"succeeded\":4,\"failed\":1}");
        assertThat(api.awaitJob(never, "cancelled").get("reason").asText())
                .contains("afterok:" + array + " can never be met");
        int running = 0;
        for (String mark : lines("members")) {
            running += mark.equals("+") ? 1 : -1;
            assertThat(running).isBetween(0, 2);
        }
        assertThat(lines("members")).hasSize(10);
    }

    @Test
    @Tag("full")
    void aVmPreemptsFillersWhichFinishLaterAndAllOfItIsAccountedForThroughRetentionAndARebuild() throws Exception {
        Guests.addImage(site, "tiny");
        site.drover("queue", "create", "fill", "--preemptible", "true").ok();
        assertThat(site.drover("job", "submit", "--queue", "fill", "--", "true").err())
                .contains("takes only rerunnable jobs");
        String fillers = submit(
                "trap '" + until("leave") + "exit 1' TERM; echo $DROVER_JOB_ID >> fillers; " + until("finish"),
                "--queue",
                "fill",
                "--rerunnable",
                "--array",
                "1-4");
        eventually().ignoreExceptions().until(() -> lines("fillers").size() == 4);
        String vm = Guests.create(site, "tiny", 1, "2").get(0);
        eventually()
                .until(() ->
                        api.list("/v1/jobs?state=stopping&array=" + fillers).size() == 2);
        assertThat(site.drover("vm", "why", vm).ok()).contains("jobs are being preempted for it on local");

        killServerWhile("leave");
        Guests.awaitBoots(site, vm, 1);
        assertThat(api.list("/v1/jobs?state=queued&array=" + fillers)).hasSize(2);
        touch("finish");
        api.awaitJob(fillers, "succeeded");
        assertThat(lines("fillers")).hasSize(6);
        assertThat(api.list("/v1/usage?by=kind"))
                .as("while the VM runs")
                .filteredOn(row -> row.get("kind").asText().equals("vm"))
                .singleElement()
                .matches(row -> row.get("allocatedCpuHours").asDouble() > 0);
        // A VM is charged as of its last sample.
        eventually()
                .until(() -> api.list("/v1/slots").stream()
                        .anyMatch(slot -> slot.path("workload").asText().equals("vm/" + vm)
                                && slot.path("cpuSeconds").asDouble() > 0));
        Guests.delete(site, List.of(vm));
        site.awaitEverySlotFree();

        String usage = site.drover("usage", "--by", "user,queue", "-o", "csv").ok();
        assertThat(usage).startsWith("USER,QUEUE,ALLOCATED-CPU-HOURS,").contains(",fill,", ",(vms),");
        assertThat(api.get("/v1/usage?by=queue").get("items").findValues("usedCpuHours"))
                .allMatch(hours -> hours.asDouble() > 0);
        // Enough for the host and its slots to have taken a snapshot.
        api.awaitJob(api.submit("true", "array", Map.of("indices", "1-520"), "cpus", 0.1), "succeeded");
        site.awaitEverySlotFree();
        JsonNode totals = api.get("/v1/usage?by=queue,day");
        String held = submit("true", "--hold");
        eventually().pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            api.post("/v1/settings", Map.of("keepHistorySeconds", 1));
            assertThat(api.column("/v1/jobs", "id")).containsExactly(held);
            assertThat(
                            journalled(
                                    "persistence_id ~ '^(job|array|vm)' OR persistence_id = 'host|local' AND sequence_number = 1"))
                    .isEqualTo(1);
        });
        site.drover("settings", "set", "--keep-history", "forever").ok();

        site.kill("server");
        Site.Spawned rebuilding = site.launch(
                "server",
                List.of(
                        "--rebuild-catalog",
                        "--port",
                        Integer.toString(api.request("").build().uri().getPort())));
        eventually().until(() -> Site.read(rebuilding.log()).contains("Serving"));
        assertThat(api.get("/v1/usage?by=queue,day")).isEqualTo(totals);
        assertThat(api.column("/v1/hosts", "name")).containsExactly("local");
        api.post("/v1/jobs/" + held + "/release");
        api.awaitJob(held, "succeeded");
    }

    private static long journalled(String condition) throws SQLException {
        try (Connection database = site.database();
                Statement statement = database.createStatement();
                ResultSet row = statement.executeQuery("SELECT count(*) FROM event_journal WHERE " + condition)) {
            row.next();
            return row.getLong(1);
        }
    }

    @Test
    void whatCannotRunIsFlaggedAndHoldsNothingUp() {
        Result huge = site.drover("job", "submit", "--cpus", "99", "--array", "1-100000", "--", "true");
        assertThat(huge.err()).contains("cannot start as the cluster stands: no host is big enough for 99 CPUs");
        assertThat(site.drover("job", "why", huge.ok().strip()).ok())
                .containsPattern("1 +is too small for 99 CPUs +local");
        api.awaitJob(api.submit("true"), "succeeded");
        assertThat(api.post("/v1/jobs/" + huge.ok().strip() + "/cancel")
                        .at("/counts/cancelled")
                        .asInt())
                .isEqualTo(100_000);

        String altered = submit("true", "--requirements", "TARGET.ssd");
        site.drover("job", "alter", altered, "--requirements", "true", "--not-before", "2s")
                .ok();
        JsonNode done = api.awaitJob(altered, "succeeded");
        assertThat(Instant.parse(done.get("startedAt").asText()))
                .isAfterOrEqualTo(Instant.parse(done.at("/spec/notBefore").asText()));
    }

    @Test
    void aQueueAndAQuotaLimitWorkUntilTheyAreChanged() throws IOException {
        String self = api.get("/v1/whoami").get("name").asText();
        site.drover("queue", "create", "short", "--max-walltime", "1h", "--default-cpus", "2")
                .ok();
        assertThat(site.drover("job", "submit", "--queue", "short", "--walltime", "2h", "--", "true")
                        .err())
                .contains("at most a walltime of 1h");
        site.drover("quota", "set", self, "--cpus", "1").ok();
        String job = submit(
                "test -e tried || { touch tried; exit 1; }; " + until("enough"),
                "--queue",
                "short",
                "--retries",
                "1",
                "--retry-delay",
                "1s",
                "--rerunnable");
        assertThat(site.drover("job", "why", job).ok()).contains(self + " may have at most 1 CPUs", "Place in line:");
        assertThat(site.drover("queue", "delete", "short").err()).contains("still has jobs");
        site.drover("quota", "set", self, "--cpus", "none").ok();
        eventually()
                .until(
                        () -> api.get("/v1/jobs/" + job),
                        seen -> seen.get("attempt").asInt() == 2
                                && seen.get("state").asText().equals("running"));
        assertThat(site.drover("queue", "list").ok()).containsPattern("short +0 +no +0 +1 +walltime 1h");
        site.drover("job", "requeue", job).ok();
        eventually().until(() -> api.get("/v1/jobs/" + job).get("attempt").asInt() == 3);
        touch("enough");
        assertThat(api.awaitJob(job, "succeeded").at("/spec/walltimeSeconds").asInt())
                .isEqualTo(3600);
        assertThat(site.drover("queue", "set", "short", "--users", ",").ok()).contains("nobody");
        assertThat(site.drover("job", "submit", "--queue", "short", "--", "true")
                        .err())
                .contains("not open to " + self);
    }
}
