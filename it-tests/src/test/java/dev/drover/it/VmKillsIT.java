package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Gates.Step;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Kills an agent or a libvirtd at each step of a VM's creation, migration and deletion. No kill is timed: the host is held
 * at the step, by {@link Gates}, a slow link or a frozen daemon, and the test fails if it never gets there.
 */
@Tag("full")
class VmKillsIT {
    @AutoClose
    private static Farm farm;

    private static Api api;

    enum Victim {
        AGENT,
        LIBVIRTD;

        void killOn(Hypervisor host) {
            if (this == AGENT) {
                host.agent.kill();
            } else {
                host.killLibvirtd();
            }
        }
    }

    enum End {
        SOURCE,
        TARGET
    }

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        farm = new Farm(2);
        api = farm.api;
    }

    @AfterEach
    void nothingLeaks() throws IOException {
        farm.revive();
        farm.clear();
    }

    private static Stream<Arguments> eachVictimAt(Step... steps) {
        return Stream.of(steps).flatMap(step -> Stream.of(Victim.values()).map(victim -> Arguments.of(victim, step)));
    }

    static Stream<Arguments> stepsOfCreate() {
        return eachVictimAt(
                Step.BEFORE_CLONE, Step.AFTER_CLONE, Step.BEFORE_SEED, Step.PREPARE, Step.START, Step.STARTED);
    }

    static Stream<Arguments> stepsOfDelete() {
        return eachVictimAt(Step.STOPPED, Step.RELEASE);
    }

    static Stream<Arguments> stepsOfMigrate() {
        return Stream.of(End.values())
                .flatMap(end -> eachVictimAt(Step.MIGRATE, Step.START, Step.STARTED, Step.STOPPED)
                        .map(kill -> Arguments.of(end, kill.get()[0], kill.get()[1])))
                .filter(kill -> !List.of(kill.get()).equals(List.of(End.SOURCE, Victim.LIBVIRTD, Step.STOPPED)));
    }

    private static String booted(String image) {
        String vm = farm.create(image, "datastore", "shared");
        api.awaitVm(vm, "running");
        return vm;
    }

    /** A start that a dying libvirtd cut short may fail, but then a second one works. */
    @ParameterizedTest(name = "{0} at {1}")
    @MethodSource("stepsOfCreate")
    void create(Victim victim, Step step) throws IOException {
        Hypervisor host = farm.hosts.get(0);
        String vm =
                farm.create("tiny", "datastore", "shared", "held", true, "requirements", "TARGET.Machine == \"h1\"");

        try (Lan.Outage ignored = host.gates.holdAt(step, () -> farm.act(vm, "release"))) {
            victim.killOn(host);
        }
        farm.revive();

        JsonNode settled = api.get("/v1/vms/" + vm + "/wait?timeoutSeconds=120&state=running,failed");
        if (victim == Victim.LIBVIRTD && settled.get("state").asText().equals("failed")) {
            assertThat(host.qemus(vm)).isEmpty();
            farm.act(vm, "start");
        }
        farm.awaitOnlyOn(host, vm);
        Guests.awaitBoots(api, vm, 1);
    }

    @ParameterizedTest(name = "{0} at {1}")
    @MethodSource("stepsOfDelete")
    void delete(Victim victim, Step step) throws IOException {
        String vm = booted("tiny");
        Hypervisor host = farm.hostOf(vm);

        try (Lan.Outage ignored = host.gates.holdAt(step, () -> farm.act(vm, "delete"))) {
            assertThat(api.column("/v1/networks/lan/addresses", "vm")).containsExactly(vm);
            victim.killOn(host);
        }
        farm.revive();

        api.awaitVm(vm, "deleted");
    }

    @ParameterizedTest
    @EnumSource
    void deleteBeforeLibvirtActs(Victim victim) throws IOException {
        String vm = booted("tiny");
        Hypervisor host = farm.hostOf(vm);

        try (Lan.Outage ignored = host.freeze(host.libvirtd())) {
            farm.act(vm, "delete");
            Path record = host.agent.site.data.resolve("agent/vms/" + vm + "/vm.json");
            eventually()
                    .alias("the agent noting the delete")
                    .until(() -> Site.read(record).contains("\"deleted\""));
            assertThat(host.qemus(vm)).hasSize(1);
            victim.killOn(host);
        }
        farm.revive();

        api.awaitVm(vm, "deleted");
    }

    @Test
    void deleteBeforeTheServerHearsThatItIsDone() throws IOException {
        String vm = booted("tiny");
        Hypervisor host = farm.hostOf(vm);

        Lan.Outage gate = host.gates.holdAt(Step.RELEASE, () -> farm.act(vm, "delete"));
        try (Lan.Outage ignored = host.agent.machine.unplug()) {
            gate.close();
            eventually().until(() -> farm.vmFiles(farm.shared).isEmpty());
            host.agent.kill();
            assertThat(farm.vm(vm).get("state").asText()).isEqualTo("stopping");
        }
        farm.revive();

        api.awaitVm(vm, "deleted");
    }

    /** The target is held at the first three steps. At the last, the source is: the guest has left, and nobody knows. */
    @ParameterizedTest(name = "{0} {1} at {2}")
    @MethodSource("stepsOfMigrate")
    void migrate(End end, Victim victim, Step step) throws IOException {
        String vm = booted("tiny");
        Guests.awaitBoots(api, vm, 1);
        Hypervisor source = farm.hostOf(vm);
        Hypervisor target = farm.otherThan(source);

        try (Lan.Outage ignored =
                (step == Step.STOPPED ? source : target).gates.holdAt(step, () -> farm.act(vm, "migrate"))) {
            victim.killOn(end == End.SOURCE ? source : target);
        }

        settle(vm, source, target);
        assertThat(api.text("/v1/vms/" + vm + "/console-log"))
                .as("it booted only once")
                .isEqualTo(Guests.MARKER + "\n");
        farm.assertDisksSoundOnceStopped(vm);
    }

    /** Each copy of a local disk is a file of its own, so a wrong choice between them would lose what the guest wrote. */
    @ParameterizedTest(name = "{0} at {1}")
    @CsvSource({
        "SOURCE, BEFORE_CLONE",
        "TARGET, BEFORE_CLONE",
        "SERVER, BEFORE_CLONE",
        "SOURCE, AFTER_CLONE",
        "TARGET, AFTER_CLONE",
        "SOURCE, MIGRATE",
        "TARGET, MIGRATE",
        "SOURCE, STARTED",
        "TARGET, STARTED",
        "SERVER, STARTED",
        "SOURCE,",
        "TARGET,",
        "SERVER,",
        "SOURCE, STOPPED",
        "TARGET, STOPPED",
        "SERVER, STOPPED"
    })
    void migrateWithDisks(String victim, Step step) throws IOException {
        LinuxGuest guest = new LinuxGuest(
                farm, farm.create("linux", "disks", List.of(Map.of("image", "linux"), Map.of("sizeBytes", 8 << 20))));
        guest.keepWritingBlocks("vdb");
        Hypervisor source = farm.hostOf(guest.id);
        Hypervisor target = farm.otherThan(source);
        Runnable migrate = () -> api.post("/v1/vms/" + guest.id + "/migrate", Map.of("withDisks", true));
        try (Lan.Outage ignored = step == null
                ? source.throttleTowards(target)
                : (step == Step.STOPPED ? source : target).gates.holdAt(step, migrate)) {
            if (step == null) {
                migrate.run();
                Site.eventually()
                        .untilAsserted(() -> assertThat(source.virsh(
                                                "domjobinfo",
                                                source.domain(guest.id).orElseThrow())
                                        .ok())
                                .containsPattern("Data processed: +[1-9]"));
            }
            if (victim.equals("SERVER")) {
                farm.servers.all.get(0).kill();
                farm.servers.all.get(0).start();
                farm.servers.all.get(0).awaitReady();
            } else {
                (victim.equals("SOURCE") ? source : target).agent.kill();
            }
        }
        settle(guest.id, source, target);
        guest.assertNotRebooted();
        assertThat(guest.stopWritingBlocks()).isEqualTo(guest.blocksOn("vdb"));
        Hypervisor home = farm.hostOf(guest.id);
        eventually()
                .untilAsserted(() -> assertThat(farm.otherThan(home).disks()).isEmpty());
        assertThat(home.disks()).hasSize(2);
    }

    @ParameterizedTest(name = "{0} at {1}")
    @CsvSource({"SOURCE, BEFORE_CLONE", "TARGET, BEFORE_CLONE", "SOURCE, AFTER_CLONE", "TARGET, AFTER_CLONE"})
    void migrateStopped(End end, Step step) throws IOException {
        String vm = farm.create("tiny");
        Guests.awaitBoots(api, vm, 1);
        Hypervisor source = farm.hostOf(vm);
        Hypervisor target = farm.otherThan(source);
        farm.act(vm, "stop");
        api.awaitVm(vm, "stopped");
        try (Lan.Outage ignored =
                target.gates.holdAt(step, () -> api.post("/v1/vms/" + vm + "/migrate", Map.of("withDisks", true)))) {
            (end == End.SOURCE ? source : target).agent.kill();
        }
        farm.revive();
        Hypervisor home = farm.outcome(vm).get("state").asText().equals("succeeded") ? target : source;
        eventually()
                .untilAsserted(() -> assertThat(farm.otherThan(home).disks()).isEmpty());
        farm.act(vm, "start");
        Guests.awaitBoots(api, vm, 2);
        farm.awaitOnlyOn(home, vm);
    }

    /** The case that the sweep leaves out. Nobody can say that the target's copy is the latest, so it must never run. */
    @Test
    void migrateWithTheSourcesLibvirtdKilledAsItsQemuEnds() throws IOException {
        String vm = booted("tiny");
        Hypervisor source = farm.hostOf(vm);

        try (Lan.Outage ignored = source.gates.holdAt(Step.STOPPED, () -> farm.act(vm, "migrate"))) {
            source.killLibvirtd();
        }

        api.awaitVm(vm, "failed");
        assertThat(farm.hosts).allSatisfy(host -> assertThat(host.qemus(vm)).isEmpty());
        farm.act(vm, "start");
        api.awaitVm(vm, "running");
        farm.awaitOnlyOn(farm.hostOf(vm), vm);
        farm.assertDisksSoundOnceStopped(vm);
        farm.act(vm, "delete");
        api.awaitVm(vm, "deleted");
        // A host drops its record of a VM that was deleted elsewhere only every ten minutes, and when it
        // starts.
        source.agent.kill();
    }

    /** Only the Linux guest has enough in its memory to be caught halfway. */
    @Test
    void migrateMidCopy() throws IOException {
        LinuxGuest guest = new LinuxGuest(farm, booted("linux"));
        guest.keepWriting();

        for (End end : End.values()) {
            for (Victim victim : Victim.values()) {
                Hypervisor source = farm.hostOf(guest.id);
                Hypervisor target = farm.otherThan(source);
                try (Lan.Outage ignored = source.throttleTowards(target)) {
                    farm.act(guest.id, "migrate");
                    source.awaitMidCopy(guest.id);
                    victim.killOn(end == End.SOURCE ? source : target);
                }
                settle(guest.id, source, target);
                guest.assertNotRebooted();
            }
        }
        guest.assertNoWriteWasLost();
        farm.assertDisksSoundOnceStopped(guest.id);
    }

    /** The migration may succeed or fail, so long as the guest is where that says. */
    private static void settle(String vm, Hypervisor source, Hypervisor target) throws IOException {
        farm.revive();
        Hypervisor home = farm.outcome(vm).get("state").asText().equals("succeeded") ? target : source;
        farm.awaitOnlyOn(home, vm);
    }
}
