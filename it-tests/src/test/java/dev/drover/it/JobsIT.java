package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs through the CLI, which runs under LANG=C throughout. */
class JobsIT {
    private static Site site;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        api = site.start("--cpus", "4", "--libvirt", "off").api();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    @AfterEach
    void leaveTheHostFree() {
        api.column("/v1/jobs?state=queued,starting,running", "id")
                .forEach(id -> api.send("POST", "/v1/jobs/" + id + "/cancel", ""));
    }

    private static JsonNode show(String id) {
        return site.drover("job", "show", id, "-o", "json").json();
    }

    private static List<String> history(String id) {
        return site.drover("job", "events", id, "-o", "json").json().findValuesAsText("type");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            echo out; echo err >&2                 | succeeded | 0   |
            echo out; echo err >&2; exit 3         | failed    | 3   | exited with status 3
            echo out; echo err >&2; kill -SEGV $$  | failed    | 139 | killed by signal 11 (SIGSEGV)
            """)
    void outputStatusAndHistoryAreTrue(String shell, String state, int exitCode, String reason) {
        String id = site.create("job", "submit", "--", "sh", "-c", shell);
        assertThat(site.drover("job", "wait", id).status()).isEqualTo(exitCode == 0 ? 0 : 1);
        JsonNode job = show(id);
        assertThat(job.get("state").asText()).isEqualTo(state);
        assertThat(job.get("exitCode").asInt()).isEqualTo(exitCode);
        assertThat(job.path("reason").textValue()).isEqualTo(reason);
        assertThat(job.get("host").asText()).isEqualTo("local");
        assertThat(List.of(
                        job.get("submittedAt").asText(),
                        job.get("startedAt").asText(),
                        job.get("finishedAt").asText()))
                .isSorted();
        assertThat(site.drover("job", "logs", id).ok()).isEqualTo("out\nerr\n");
        assertThat(history(id)).containsExactly("submitted", "placed", "started", "ended");
    }

    @Test
    void aMissingProgramIsNamed() {
        String id = site.create("job", "submit", "--", "no-such-program");
        JsonNode job = api.awaitJob(id, "failed");
        assertThat(job.get("exitCode").asInt()).isEqualTo(127);
        assertThat(job.get("reason").asText()).contains("no-such-program");
        assertThat(history(id)).startsWith("submitted", "placed").endsWith("ended");
        assertThat(site.drover("job", "logs", id).status()).isZero();
    }

    @Test
    void aCancelKillsTheJobAndKeepsItsOutput() {
        String id = site.create("job", "submit", "--name", "sleeper", "--", "sh", "-c", "echo $$; exec sleep 600");
        eventually().until(() -> api.text("/v1/jobs/" + id + "/logs").endsWith("\n"));
        site.drover("job", "cancel", "sleeper").ok();
        assertThat(site.drover("job", "wait", id).status()).isEqualTo(1);
        assertThat(show(id).get("state").asText()).isEqualTo("cancelled");
        assertThat(show(id).get("exitCode").asInt()).isEqualTo(143);
        assertThat(Site.commandLine(
                        Long.parseLong(site.drover("job", "logs", id).ok().strip())))
                .isEmpty();
        assertThat(history(id)).containsExactly("submitted", "placed", "started", "cancelRequested", "ended");
    }

    @Test
    void argumentsArriveUnchanged() {
        List<String> arguments = List.of(
                "two words", "it's \"quoted\"", "$HOME `id` *", "naïve 日本語 🐑", "", "--wait", "@file", "a\\b\nc");
        String id = site.create(
                Stream.concat(Stream.of("job", "submit", "--wait", "--", "printf", "[%s]"), arguments.stream())
                        .toArray(String[]::new));
        assertThat(site.drover("job", "logs", id).ok())
                .isEqualTo(
                        arguments.stream().map(argument -> "[" + argument + "]").collect(Collectors.joining()));
    }

    @Test
    void aScriptSavedOnWindowsRunsWhereItWasSubmitted() throws IOException {
        Path script = Files.writeString(
                site.scratch.resolve("é.sh"), "\uFEFF#!/bin/sh\r\n\r\necho \"$1 $DROVER_JOB_ID $PWD\"\r\n");
        String id = site.create("job", "submit", "--wait", script.toString(), "a b");
        assertThat(site.drover("job", "logs", id).ok()).isEqualTo("a b " + id + " " + site.scratch + "\n");
    }

    @Test
    void followingGivesAllOfALongOutputFromBeforeTheStart() {
        String id = api.submit("sleep 1; seq 100000; sleep 0.5; echo end");
        assertThat(site.drover("job", "logs", "-f", id).ok())
                .isEqualTo(IntStream.rangeClosed(1, 100_000)
                                .mapToObj(n -> n + "\n")
                                .collect(Collectors.joining()) + "end\n");
    }

    @Test
    void anArrayRunsEachMemberOnceWithinItsCap() throws IOException {
        Path marks = Files.createDirectory(site.scratch.resolve("array"));
        String shell =
                "cd array; mkdir $DROVER_ARRAY_INDEX; sleep 0.2; ls | wc -l; rmdir $DROVER_ARRAY_INDEX; test $DROVER_ARRAY_INDEX != 7";
        String id = site.create("job", "submit", "--array", "1-11:2%2", "--", "sh", "-c", shell);
        assertThat(site.drover("job", "wait", id).status()).isEqualTo(1);
        assertThat(show(id).get("counts")).isEqualTo(Api.parse("{\"succeeded\":5,\"failed\":1}"));
        List<String> members = api.column("/v1/jobs?array=" + id, "id");
        assertThat(members).containsExactly(id + ".1", id + ".3", id + ".5", id + ".7", id + ".9", id + ".11");
        assertThat(members)
                .allSatisfy(member ->
                        assertThat(api.text("/v1/jobs/" + member + "/logs")).isIn("1\n", "2\n"));
        assertThat(marks).isEmptyDirectory();
    }

    @Test
    void aMillionMembersAreAcceptedShownAndCancelled() {
        String id = site.create("job", "submit", "--array", "1-1000000", "--", "sleep", "600");
        assertThat(show(id + ".999999").get("state").asText()).isEqualTo("queued");
        site.drover("job", "cancel", id + ".999999").ok();
        api.awaitJob(id + ".999999", "cancelled");
        IntStream.rangeClosed(1, 4).forEach(index -> api.awaitJob(id + "." + index, "running"));
        site.drover("job", "cancel", id).ok();
        assertThat(api.awaitJob(id, "cancelled").get("counts")).isEqualTo(Api.parse("{\"cancelled\":1000000}"));
        site.awaitEverySlotFree();
    }

    @Test
    void followersWhoHaveGoneLeaveLogsReadable() throws IOException {
        String id = api.submit("echo ready; exec sleep 600");
        eventually().until(() -> api.text("/v1/jobs/" + id + "/logs").equals("ready\n"));
        for (int follower = 0; follower < 200; follower++) {
            api.send(api.request("/v1/jobs/" + id + "/logs?follow=true"), HttpResponse.BodyHandlers.ofInputStream())
                    .body()
                    .close();
        }
        assertThat(site.drover("job", "logs", id).ok()).isEqualTo("ready\n");
    }

    @Test
    void aJobThatCanNeverFitSaysSoInTheList() {
        api.submit("true", "cpus", 64);
        assertThat(site.drover("job", "list").ok()).contains("no host is big enough for 64 CPUs");
    }

    @Test
    void aHeldJobRunsOnlyOnceReleased() {
        String id = site.create("job", "submit", "--hold", "--", "true");
        api.awaitJob(api.submit("true"), "succeeded");
        assertThat(show(id).get("state").asText()).isEqualTo("held");
        site.drover("job", "release", id).ok();
        site.drover("job", "wait", id).ok();
    }

    @Test
    void aHostWithoutLibvirtSaysWhyItRunsNoVms() {
        JsonNode host = site.drover("host", "show", "local", "-o", "json").json();
        assertThat(host.get("runsVms").asBoolean()).isFalse();
        assertThat(site.drover("host", "show", "local").ok())
                .contains(host.get("whyNoVms").asText())
                .contains("libvirt");
    }
}
