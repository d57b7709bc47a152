package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Real QEMU guests, on a host of two CPUs. */
class VmsIT {
    private static Site site;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        // Stands in for slow storage: a clone waits for as long as a file names its VM.
        Path programs = Files.createDirectory(site.scratch.resolve("bin"));
        Path wrapper = Files.writeString(programs.resolve("qemu-img"), """
                #!/bin/sh
                for held in %1$s/held-*; do
                  case "$*" in */vms/${held##*-}/*) while [ -e "$held" ]; do sleep 0.1; done ;; esac
                done
                PATH=${PATH#*%1$s/bin:} exec qemu-img "$@"
                """.formatted(site.scratch));
        Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwxr-xr-x"));
        // It runs under its VM's own uid.
        site.run(List.of("chmod", "a+rx", site.scratch.toString())).ok();
        site.environment.merge("PATH", programs.toString(), (path, first) -> first + ":" + path);
        api = site.start("--cpus", "2").api();
        Guests.addImage(site, "base");
    }

    @AfterEach
    void deletingLeavesNothing() {
        List<String> live = site.drover("vm", "list", "-o", "json").json().findValuesAsText("id");
        if (!live.isEmpty()) {
            Guests.delete(site, live);
        }
        site.awaitEverySlotFree();
        assertThat(site.qemus()).isEmpty();
        assertThat(site.run(List.of("find", site.data.resolve("agent/vms").toString(), "-name", "*.qcow2"))
                        .ok())
                .isEmpty();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    private static List<String> history(String vm) {
        return api.column("/v1/vms/" + vm + "/events", "type");
    }

    @Test
    void withOneCloneHeldUpTheOtherNineBoot() throws IOException {
        site.drover("scheduler", "pause").ok();
        List<String> vms = Guests.create(site, "base", 10, "0.1");
        String slow = vms.get(0);
        Path hold = Files.createFile(site.scratch.resolve("held-" + slow));
        assertThat(site.drover("scheduler", "status", "-o", "json")
                        .json()
                        .get("waitingVms")
                        .asInt())
                .isEqualTo(10);
        site.drover("scheduler", "resume").ok();

        vms.subList(1, 10).forEach(vm -> Guests.awaitBoots(site, vm, 1));
        assertThat(history(slow)).containsExactly("created", "placed", "cloneStarted");

        Files.delete(hold);
        Guests.awaitBoots(site, slow, 1);
        assertThat(vms)
                .allSatisfy(vm -> assertThat(history(vm))
                        .containsExactly("created", "placed", "cloneStarted", "cloneFinished", "started"));
        assertThat(site.qemus()).hasSize(10);
        assertThat(api.column("/v1/slots?limit=3", "id"))
                .isEqualTo(
                        IntStream.rangeClosed(1, 11).mapToObj(n -> "local/" + n).toList());
    }

    @Test
    void aJobThatDoesNotFitBesideAVmStartsWhenTheVmIsDeleted() {
        String vm = Guests.create(site, "base", 1, "1.5").get(0);
        Guests.awaitBoots(site, vm, 1);
        String job = api.submit("true", "cpus", 1);
        api.awaitJob(api.submit("true", "cpus", 0.5), "succeeded");
        assertThat(api.awaitJob(job, "queued").get("reason").asText()).isEqualTo("waiting for 1 CPU to come free");

        site.drover("vm", "delete", vm).ok();
        String startedAt = api.awaitJob(job, "succeeded").get("startedAt").asText();
        api.awaitVm(vm, "deleted");
        List<JsonNode> events = api.list("/v1/vms/" + vm + "/events");
        assertThat(events.get(history(vm).indexOf("ended")).get("at").asText()).isLessThanOrEqualTo(startedAt);
    }

    @Test
    void aStoppedVmGivesBackItsShareAndKeepsItsLinkedClone() {
        String vm = site.create("vm", "create", "--image", "base", "--name", "web <&'é", "--memory", "16M", "--wait");
        Guests.awaitBoots(site, vm, 1);
        site.drover("vm", "stop", "web <&'é", "--wait").ok();
        assertThat(api.awaitVm(vm, "stopped").get("reason").asText()).contains("powered off");
        site.awaitEverySlotFree();
        String disk = site.data.resolve("agent/vms/" + vm + "/disk0.qcow2").toString();
        assertThat(site.run(List.of("qemu-img", "info", "--output=json", disk))
                        .json()
                        .get("backing-filename")
                        .asText())
                .contains(api.get("/v1/images/base").get("sha256").asText());
        assertThat(site.drover("image", "delete", "base").err()).contains("in use by VM " + vm);

        site.drover("vm", "start", vm).ok();
        site.drover("vm", "wait", vm).ok();
        Guests.awaitBoots(site, vm, 2);
        assertThat(site.drover("vm", "console-log", vm).ok()).contains(Guests.MARKER);
        assertThat(history(vm)).containsOnlyOnce("cloneStarted");
    }

    @Test
    void aKilledQemuIsNoticed() {
        String vm = Guests.create(site, "base", 1, "1").get(0);
        Guests.awaitBoots(site, vm, 1);
        site.signal("KILL", site.qemus().get(0));
        assertThat(api.awaitVm(vm, "failed").get("reason").asText()).contains("QEMU");
    }

    @Test
    void anImageIsAddedListedAndDeleted() throws IOException {
        Path file = Files.write(site.scratch.resolve("blank.raw"), new byte[4096]);
        site.drover("image", "add", "blank", file.toString()).ok();
        assertThat(site.drover("image", "add", "base", file.toString()).err()).contains("already named 'base'");
        assertThat(site.drover("image", "list", "-o", "json").json().findValuesAsText("name"))
                .containsExactly("base", "blank");
        Path stored = site.data.resolve(
                "server/images/" + api.get("/v1/images/blank").get("sha256").asText());
        assertThat(stored).hasSameBinaryContentAs(file);
        site.drover("image", "delete", "blank").ok();
        assertThat(stored).doesNotExist();
    }

    @Test
    void withTheAgentFrozenEverythingAnswersAndTakesEffectWhenItThaws() {
        String vm = Guests.create(site, "base", 1, "0.5").get(0);
        Guests.awaitBoots(site, vm, 1);
        String running = api.submit("exec sleep 600", "cpus", 0.5);
        api.awaitJob(running, "running");
        Path mark = site.scratch.resolve("ran");
        String unheard;
        site.signal("STOP", site.pid("agent"));
        try {
            unheard = api.submit("sleep 60; touch " + mark, "cpus", 0.5);
            api.awaitJob(unheard, "starting");
            for (String command : List.of(
                    "job list",
                    "job show " + running,
                    "job events " + running,
                    "job cancel " + running + " " + unheard,
                    "vm list",
                    "vm show " + vm,
                    "vm delete " + vm,
                    "host list",
                    "host show local",
                    "slot list",
                    "image list",
                    "scheduler status")) {
                assertThat(site.drover(command.split(" ", -1)).ok()).as(command).isNotNull();
            }
            api.awaitJob(running, "stopping");
            assertThat(site.drover("job", "logs", running).err()).contains("not answering");
            eventually()
                    .until(() ->
                            api.get("/v1/hosts/local").get("state").asText().equals("suspect"));
        } finally {
            site.signal("CONT", site.pid("agent"));
        }
        api.awaitJob(running, "cancelled");
        api.awaitJob(unheard, "cancelled");
        api.awaitVm(vm, "deleted");
        assertThat(mark).doesNotExist();
        api.awaitJob(api.submit("true"), "succeeded");
    }
}
