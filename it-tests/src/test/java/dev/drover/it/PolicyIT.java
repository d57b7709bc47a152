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
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The owner's policy over real jobs and guests. The owner is a file that stands in for the keyboard. */
class PolicyIT {
    private static Site site;
    private static Api api;
    private static Path keyboard;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        keyboard = Files.createFile(site.scratch.resolve("keyboard"));
        api = site.start("--cpus", "2", "--console-devices", keyboard.toString())
                .api();
    }

    @BeforeEach
    void theOwnerIsAwayAndThereIsNoPolicy() throws IOException {
        api.column("/v1/policies", "target").forEach(target -> api.send("DELETE", "/v1/policies/" + target, ""));
        lastTouched(Duration.ofHours(1));
        site.awaitEverySlotFree();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    private static void lastTouched(Duration ago) throws IOException {
        FileTime time = FileTime.from(Instant.now().minus(ago));
        Files.setAttribute(keyboard, "lastAccessTime", time);
        Files.setLastModifiedTime(keyboard, time);
        eventually().until(() -> Math.abs(host().path("keyboardIdleSeconds").asLong(-1000) - ago.toSeconds()) < 150);
    }

    private static JsonNode host() {
        return api.get("/v1/hosts/local");
    }

    /** Each event after the first, as its type and its reason. */
    private static List<String> history(String path) {
        return api.list(path + "/events").stream()
                .skip(1)
                .map(event ->
                        (event.get("type").asText() + " " + event.path("reason").asText()).strip())
                .toList();
    }

    @Test
    void aJobIsSuspendedContinuedAndPreemptedAndItsHistorySaysWhy() throws IOException, InterruptedException {
        site.drover(
                        "policy",
                        "set",
                        "--host",
                        "local",
                        "START=KeyboardIdle > 1800",
                        "SUSPEND=KeyboardIdle < 1800",
                        "PREEMPT=KeyboardIdle < 600")
                .ok();
        Path ticks = Files.createFile(site.scratch.resolve("ticks"));
        Path done = site.scratch.resolve("vacated");
        String id = api.submit(
                "test -e " + done + " && exit 0; trap 'touch " + done + "; exit 0' TERM; while :; do echo >> " + ticks
                        + "; sleep 0.05; done",
                "rerunnable",
                true);
        api.awaitJob(id, "running");
        eventually().until(() -> Files.size(ticks) > 0);

        lastTouched(Duration.ofMinutes(20));
        api.awaitJob(id, "suspended");
        assertThat(api.get("/v1/slots/local/1").get("activity").asText()).isEqualTo("suspended");
        eventually().until(() -> {
            long before = Files.size(ticks);
            Thread.sleep(1500);
            return Files.size(ticks) == before;
        });
        long frozenAt = Files.size(ticks);

        // The suspension is the journal's and the supervisor's, not any process's memory.
        site.kill("server");
        site.kill("agent");
        site.local("up").ok();
        Thread.sleep(1000);
        assertThat(ticks).hasSize(frozenAt);

        lastTouched(Duration.ofHours(1));
        api.awaitJob(id, "running");
        eventually().until(() -> Files.size(ticks) > frozenAt);

        lastTouched(Duration.ZERO);
        api.awaitJob(id, "queued");
        assertThat(done).exists();
        eventually()
                .until(() -> api.get("/v1/jobs/" + id).path("reason").asText().contains("in use by their owners"));
        assertThat(api.column("/v1/slots", "state")).containsExactly("owner");

        lastTouched(Duration.ofHours(1));
        assertThat(api.awaitJob(id, "succeeded").get("attempt").asInt()).isEqualTo(2);
        String preempt = "PREEMPT is true: KeyboardIdle < 600, with KeyboardIdle = \\d+";
        assertThat(String.join("\n", history("/v1/jobs/" + id))).matches("""
                placed
                started
                suspended SUSPEND is true: KeyboardIdle < 1800, with KeyboardIdle = 12\\d\\d
                continued CONTINUE is true: .*KeyboardIdle = 36\\d\\d
                preempted %1$s
                requeued preempted: %1$s
                placed
                started
                ended""".formatted(preempt));
        assertThat(site.drover("job", "events", id).ok()).contains("KeyboardIdle < 1800");
        assertThat(api.column("/v1/slots/local/1/events", "type"))
                .containsSubsequence(
                        "claimed", "suspended", "continued", "vacating", "released", "ownerLeft", "claimed");
    }

    @Test
    void aJobThatIgnoresTheVacateIsKilledAndFailsIfItIsNotRerunnable() {
        String id = api.submit("trap '' TERM; echo deaf; sleep 600");
        eventually().until(() -> api.text("/v1/jobs/" + id + "/logs").contains("deaf"));
        site.drover("policy", "set", "PREEMPT=true", "KILL=CurrentTime - EnteredCurrentActivity >= 3")
                .ok();
        JsonNode job = api.awaitJob(id, "failed");
        assertThat(job.get("signal").asInt()).isEqualTo(9);
        assertThat(job.get("reason").asText()).startsWith("preempted, and not rerunnable: KILL is true");
    }

    @Test
    void aVmIsPausedAndThenStoppedForTheOwner() throws IOException {
        Guests.addImage(site, "base");
        site.drover("policy", "set", "SUSPEND=IsVm && KeyboardIdle < 1800", "PREEMPT=KeyboardIdle < 600")
                .ok();
        String vm = Guests.create(site, "base", 1, "1").get(0);
        Guests.awaitBoots(site, vm, 1);
        eventually().untilAsserted(() -> {
            JsonNode slot = api.get("/v1/slots/local/1");
            assertThat(slot.path("cpuSeconds").asDouble()).isPositive();
            assertThat(slot.get("processes").findValuesAsText("pid"))
                    .containsExactly(site.qemus().get(0).toString());
        });

        lastTouched(Duration.ofMinutes(20));
        api.awaitVm(vm, "suspended");
        eventually().until(() -> site.domainStates().equals(List.of("paused")));
        lastTouched(Duration.ofHours(1));
        eventually().until(() -> site.domainStates().equals(List.of("running")));

        lastTouched(Duration.ZERO);
        assertThat(api.awaitVm(vm, "stopped").get("reason").asText()).startsWith("preempted: PREEMPT is true");
        assertThat(site.qemus()).isEmpty();
    }

    @Test
    void startChoosesAmongJobsAndALabelChoosesThePolicy() {
        site.drover("policy", "set", "--label", "room=lab", "START=TARGET.RequestCpus < 1")
                .ok();
        assertThat(host().get("policy").asText()).isEqualTo("default");
        site.drover("host", "label", "local", "room=lab").ok();
        assertThat(host().get("policy").asText()).isEqualTo("label:room=lab");

        String large = api.submit("true", "cpus", 1);
        api.awaitJob(api.submit("true", "cpus", 0.5), "succeeded");
        eventually()
                .untilAsserted(
                        () -> assertThat(api.get("/v1/jobs/" + large)
                                        .path("reason")
                                        .asText())
                                .isEqualTo(
                                        "local will not start it, as START is false: TARGET.RequestCpus < 1, with TARGET.RequestCpus = 1"));

        site.drover("host", "unlabel", "local", "room").ok();
        api.awaitJob(large, "succeeded");
    }

    @Test
    void aBrokenPolicyIsRefusedAndTheOldOneStays() throws IOException {
        site.drover("policy", "set", "--preset", "desktop").ok();
        JsonNode before = api.get("/v1/policies/default");
        Result refused = site.drover("policy", "set", "START=KeyboardIdle > > 5");
        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains("START", "column 16");
        assertThat(api.get("/v1/policies/default")).isEqualTo(before);

        lastTouched(Duration.ZERO);
        eventually().until(() -> host().get("ownerPresent").asBoolean());
        assertThat(site.drover("host", "show", "local").ok()).contains("KeyboardIdle > 15 * 60");
    }
}
