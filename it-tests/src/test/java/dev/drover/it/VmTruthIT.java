package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is recorded and shown of a VM is what its host and its disks have, whatever cuts its work short. */
@Tag("full")
class VmTruthIT {
    private static final String PREFER_FIRST = "TARGET.Machine == \"h1\" ? 1 : 0";

    @AutoClose
    private static Farm farm;

    private static Api api;
    private static Hypervisor first;
    private static Hypervisor second;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        farm = new Farm(2);
        api = farm.api;
        first = farm.hosts.get(0);
        second = farm.hosts.get(1);
    }

    @AfterEach
    void nothingLeaks() throws IOException {
        farm.revive();
        farm.clearAfterTakeover();
    }

    private static String bootOnFirst(String restart) {
        String vm = farm.create("tiny", "datastore", "shared", "rank", PREFER_FIRST, "restart", restart);
        Guests.awaitBoots(api, vm, 1);
        farm.awaitOnlyOn(first, vm);
        return vm;
    }

    private static void stopByForce(String vm) {
        api.post("/v1/vms/" + vm + "/stop", Map.of("graceSeconds", 0));
    }

    private static JsonNode snapshot(String vm, String name) {
        return api.post("/v1/vms/" + vm + "/snapshots", Map.of("name", name));
    }

    private static void deleteSnapshot(String vm, String name) {
        assertThat(api.send("DELETE", "/v1/vms/" + vm + "/snapshots/" + name, "")
                        .statusCode())
                .isBetween(200, 299);
    }

    private static List<String> onDisk(String vm) {
        String disk = farm.vmFiles(farm.shared).stream()
                .filter(file -> file.endsWith("/" + vm + "/disk0.qcow2"))
                .findAny()
                .orElseThrow();
        return farm.user
                .run(List.of("qemu-img", "info", "-U", "--output=json", disk))
                .json()
                .path("snapshots")
                .findValuesAsText("name");
    }

    private static void assertListedAsOnDisk(String vm) {
        assertThat(api.column("/v1/vms/" + vm + "/snapshots", "number").stream().map(number -> "drover-" + number))
                .as("the list, after %s", farm.vm(vm).get("operation"))
                .containsExactlyInAnyOrderElementsOf(onDisk(vm));
    }

    private static void awaitRecorded(String vm, String words) {
        Path record = first.agent.site.data.resolve("agent/vms/" + vm + "/vm.json");
        eventually()
                .alias("the agent noting " + words)
                .until(() -> Site.read(record).contains(words));
    }

    private static String shown(String vm) {
        JsonNode view = farm.vm(vm);
        return view.get("state").asText() + ": " + view.path("reason").asText();
    }

    private static void terminate(List<Long> pids) {
        // One may already have ended with another.
        pids.forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroy));
        eventually()
                .until(() -> pids.stream().allMatch(pid -> Site.commandLine(pid).isEmpty()));
    }

    @Test
    void aForcedStopRightAfterASnapshotsCreateOrDeleteLeavesTheListAsTheDiskIs() {
        String vm = bootOnFirst("never");
        for (int round = 0; round < 6; round++) {
            List<String> listed = api.column("/v1/vms/" + vm + "/snapshots", "name");
            if (listed.isEmpty()) {
                snapshot(vm, "one");
            } else {
                deleteSnapshot(vm, "one");
            }
            stopByForce(vm);
            api.awaitVm(vm, "stopped");
            JsonNode outcome = farm.outcome(vm);
            assertListedAsOnDisk(vm);
            assertThat(outcome.get("state").asText()).as("%s", outcome).isEqualTo("succeeded");
            farm.act(vm, "start");
            api.awaitVm(vm, "running");
        }
    }

    @ParameterizedTest(name = "delete: {0}, crash: {1}")
    @CsvSource({"false, false", "true, false", "false, true", "true, true"})
    void aSnapshotThatItsGuestsEndCutsShortIsFinishedOnTheDisks(boolean delete, boolean crash) {
        String vm = bootOnFirst("never");
        snapshot(vm, "old");
        farm.outcome(vm);
        List<Long> qemu = first.qemus(vm);
        try (Lan.Outage ignored = first.freeze(qemu.get(0))) {
            if (delete) {
                deleteSnapshot(vm, "old");
            } else {
                snapshot(vm, "new");
            }
            awaitRecorded(vm, "\"operation\":{\"number\":2");
            if (crash) {
                first.kill(qemu);
            } else {
                stopByForce(vm);
                awaitRecorded(vm, "by force");
            }
        }
        api.awaitVm(vm, crash ? "failed" : "stopped");
        assertThat(farm.outcome(vm).get("state").asText()).isEqualTo("succeeded");
        assertThat(onDisk(vm)).hasSize(delete ? 0 : 2);
        assertListedAsOnDisk(vm);
    }

    @ParameterizedTest(name = "delete: {0}")
    @ValueSource(booleans = {false, true})
    void aSnapshotWhoseOutcomeIsLostWithItsHostIsNeitherListedNorKept(boolean delete) {
        String vm = bootOnFirst("never");
        snapshot(vm, "old");
        farm.outcome(vm);
        Lan.Outage frozen = first.freeze(first.qemus(vm).get(0));
        if (delete) {
            deleteSnapshot(vm, "old");
        } else {
            snapshot(vm, "new");
        }
        awaitRecorded(vm, "\"operation\":{\"number\":2");
        try (Lan.Outage ignored = first.agent.machine.unplug()) {
            frozen.close();
            awaitRecorded(vm, "finishedAt");
            first.crash();
            eventually()
                    .until(() -> !api.get("/v1/hosts/h1").get("state").asText().equals("up"));
            api.post("/v1/hosts/h1/declare-off");
            api.awaitVm(vm, "failed");
        }
        farm.act(vm, "start");
        api.awaitVm(vm, "running");
        assertListedAsOnDisk(vm);
        assertThat(onDisk(vm)).hasSize(delete ? 0 : 1);
        Guests.awaitBoots(api, vm, 2);
    }

    @Test
    void theConsoleLogGoesWhereverTheVmDoes() {
        String vm = bootOnFirst("never");
        int boots = 1;
        for (Hypervisor target : List.of(second, first, second)) {
            farm.act(vm, "migrate");
            farm.awaitOnlyOn(target, vm);
            assertThat(api.text("/v1/vms/" + vm + "/console-log")).isEqualTo((Guests.MARKER + "\n").repeat(boots));
            api.post("/v1/vms/" + vm + "/reboot", Map.of("graceSeconds", 0));
            farm.outcome(vm);
            Guests.awaitBoots(api, vm, ++boots);
        }
        stopByForce(vm);
        api.awaitVm(vm, "stopped");
        farm.act(vm, "start");
        farm.awaitOnlyOn(first, vm);
        Guests.awaitBoots(api, vm, boots + 1);
    }

    @Test
    void suspendedAndRunningAreShownOnlyOnceTheyAreSo() {
        String vm = bootOnFirst("never");
        long qemu = first.qemus(vm).get(0);
        try (Lan.Outage ignored = first.freeze(qemu)) {
            farm.act(vm, "suspend");
            assertThat(shown(vm)).isEqualTo("running: being suspended: on request");
        }
        api.awaitVm(vm, "suspended");
        assertThat(first.state(vm)).isEqualTo("paused");
        try (Lan.Outage ignored = first.freeze(qemu)) {
            farm.act(vm, "resume");
            assertThat(shown(vm)).isEqualTo("suspended: being resumed");
        }
        api.awaitVm(vm, "running");
        assertThat(first.state(vm)).isEqualTo("running");
    }

    @Test
    void aGuestThatIsPausedThroughLibvirtIsShownSoAndCanBeResumed() {
        String vm = bootOnFirst("never");
        first.virsh("suspend", first.domain(vm).orElseThrow()).ok();
        eventually().until(() -> shown(vm).equals("suspended: paused through libvirt, not by Drover"));
        farm.act(vm, "resume");
        farm.awaitOnlyOn(first, vm);
    }

    @Test
    void aHostWhoseLibvirtdHangsSaysSoGivesUpNewVmsRunsJobsAndRecovers() {
        String old = bootOnFirst("never");
        try (Lan.Outage ignored = first.freeze(first.libvirtd())) {
            List<String> early = Stream.of("local", "shared")
                    .map(datastore -> farm.create("tiny", "datastore", datastore, "rank", PREFER_FIRST))
                    .toList();
            eventually()
                    .untilAsserted(() -> assertThat(
                                    api.get("/v1/hosts/h1").path("reason").asText())
                            .contains("given no VMs, as its libvirtd does not answer"));
            assertThat(api.get("/v1/doctor").get("items"))
                    .filteredOn(finding -> finding.get("check").asText().equals("libvirt")
                            && finding.get("level").asText().equals("fault"))
                    .extracting(finding -> finding.get("subject").asText())
                    .containsExactly("h1");
            assertThat(api.awaitVm(farm.create("tiny", "rank", PREFER_FIRST), "running")
                            .get("attempt")
                            .asInt())
                    .isOne();
            for (String vm : early) {
                assertThat(api.awaitVm(vm, "running").get("host").asText()).isEqualTo("h2");
                Guests.awaitBoots(api, vm, 1);
            }
            api.awaitJob(api.submit("true", "requirements", "TARGET.Machine == \"h1\"", "cpus", 0.1), "succeeded");
        }
        eventually().until(() -> !api.get("/v1/hosts/h1").has("reason"));
        String later = bootOnFirst("never");
        farm.awaitOnlyOn(first, old);
        assertThat(first.domains()).as("only %s and %s", old, later).hasSize(2);
        assertThat(farm.vmFiles(first.agent.site.data)).noneMatch(file -> file.endsWith(".qcow2"));
    }

    enum Signalled {
        QEMU,
        QEMU_AFTER_AGENT,
        EVERYTHING
    }

    @ParameterizedTest
    @EnumSource
    void aGuestThatItsHostsShutdownEndsDidNotPowerItselfOff(Signalled signalled) throws IOException {
        List<String> vms = Stream.of("never", "on-failure", "always")
                .map(VmTruthIT::bootOnFirst)
                .toList();
        List<Long> pids = new ArrayList<>(
                vms.stream().flatMap(vm -> first.qemus(vm).stream()).toList());
        if (signalled != Signalled.QEMU) {
            first.agent.signal("TERM");
            eventually().until(() -> !first.agent.isRunning());
        }
        if (signalled == Signalled.EVERYTHING) {
            pids.add(
                    0,
                    ProcessHandle.of(first.libvirtd())
                            .flatMap(ProcessHandle::parent)
                            .orElseThrow()
                            .pid());
            pids.add(first.libvirtd());
        }
        terminate(pids);
        farm.revive();

        api.get("/v1/vms/" + vms.get(0) + "/wait?timeoutSeconds=120&state=stopped,failed");
        assertThat(shown(vms.get(0))).startsWith("failed: interrupted: ");
        vms.subList(1, 3).forEach(vm -> Guests.awaitBoots(api, vm, 2));
    }

    @Test
    void aGuestThatPowersItselfOffIsNotTakenForInterrupted() {
        String vm = bootOnFirst("on-failure");
        eventually().until(() -> {
            first.domain(vm).ifPresent(domain -> first.virsh("shutdown", domain));
            return !shown(vm).startsWith("running");
        });
        assertThat(shown(vm)).isEqualTo("stopped: the guest powered off");
    }
}
