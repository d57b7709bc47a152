package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Gates;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.Result;
import java.io.IOException;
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

/** Live migration between two hosts, each with its own libvirtd, that share a datastore. */
@Tag("full")
class MigrationIT {
    @AutoClose
    private static Farm farm;

    private static Api api;
    private static Hypervisor first;
    private static Hypervisor second;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        farm = new Farm(2, "--lean-start", "on");
        api = farm.api;
        first = farm.hosts.get(0);
        second = farm.hosts.get(1);
    }

    @AfterEach
    void deletingLeavesNothing() throws IOException {
        farm.revive();
        farm.clear();
    }

    private static String createOnFirst(String image, String datastore) {
        return farm.create(image, "datastore", datastore, "rank", "TARGET.Machine == \"h1\" ? 1 : 0");
    }

    private static void migrate(String vm, Hypervisor target) {
        farm.user.drover("vm", "migrate", vm, "--host", target.name).ok();
    }

    private static long starts() {
        return first.gates.timesAt(Gates.Step.START) + second.gates.timesAt(Gates.Step.START);
    }

    @ParameterizedTest(name = "lean start {0} and {1}")
    @CsvSource({"on, on", "on, off", "off, off"})
    void aGuestMovesThereAndBackWithoutRebooting(String leanOnFirst, String leanOnSecond) throws IOException {
        farm.change(first, "--lean-start", leanOnFirst);
        farm.change(second, "--lean-start", leanOnSecond);
        farm.revive();
        long before = starts();
        LinuxGuest guest = new LinuxGuest(farm, createOnFirst("linux", "shared"));
        assertThat(first.virsh("dumpxml", first.domain(guest.id).orElseThrow())
                        .ok()
                        .contains("cpu-unavailable-features"))
                .as("it had a lean start")
                .isEqualTo(leanOnFirst.equals("on"));
        guest.keepWriting();

        for (Hypervisor target : List.of(second, first)) {
            migrate(guest.id, target);

            farm.awaitOnlyOn(target, guest.id);
            guest.assertNotRebooted();
            guest.awaitPing();
        }
        guest.assertNoWriteWasLost();
        assertThat(starts() - before).as("one boot and two arrivals").isEqualTo(3);
    }

    @Test
    void aDrainEmptiesAHost() {
        List<String> vms =
                Stream.generate(() -> createOnFirst("tiny", "shared")).limit(3).toList();
        vms.forEach(vm -> Guests.awaitBoots(api, vm, 1));
        vms.forEach(vm -> farm.awaitOnlyOn(first, vm));
        String snapshotted = vms.get(0);
        api.post("/v1/vms/" + snapshotted + "/snapshots", Map.of("name", "early"));
        farm.outcome(snapshotted);
        String suspended = vms.get(1);
        farm.act(suspended, "suspend");
        eventually().until(() -> first.state(suspended).equals("paused"));

        farm.user.drover("host", "drain", "h1").ok();
        try {
            eventually()
                    .until(() -> api.get("/v1/hosts/h1").at("/allocated/cpus").asDouble() == 0);

            api.awaitVm(suspended, "suspended");
            assertThat(second.state(suspended)).isEqualTo("paused");
            farm.act(suspended, "resume");
            for (String vm : vms) {
                farm.awaitOnlyOn(second, vm);
                Guests.awaitBoots(api, vm, 1);
            }
            api.post("/v1/vms/" + snapshotted + "/snapshots/early/revert");
            assertThat(farm.outcome(snapshotted).get("state").asText()).isEqualTo("succeeded");
            Guests.awaitBoots(api, snapshotted, 2);
        } finally {
            farm.user.drover("host", "resume", "h1").ok();
        }
    }

    @Test
    void aVmWithLocalDisksIsRefusedByName() {
        String vm = createOnFirst("tiny", "local");
        Guests.awaitBoots(api, vm, 1);

        Result refused = farm.user.drover("vm", "migrate", vm);

        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains("VM " + vm + " is pinned to h1", "'local'");
        farm.awaitOnlyOn(first, vm);
    }

    @Test
    void withTheTargetKilledMidCopyTheGuestStaysWhereItWasWithItsDiskWhole() throws IOException {
        long before = starts();
        LinuxGuest guest = new LinuxGuest(farm, createOnFirst("linux", "shared"));
        guest.keepWriting();

        try (Lan.Outage ignored = first.throttleTowards(second)) {
            farm.act(guest.id, "migrate");
            first.awaitMidCopy(guest.id);
            assertThat(second.qemus(guest.id)).hasSize(1);
            second.crash();
        }

        assertThat(farm.outcome(guest.id).get("state").asText()).isEqualTo("failed");
        guest.assertNotRebooted();
        guest.awaitPing();
        farm.revive();
        farm.awaitOnlyOn(first, guest.id);
        assertThat(starts() - before).as("one boot and one arrival").isEqualTo(2);

        migrate(guest.id, second);
        farm.awaitOnlyOn(second, guest.id);
        guest.assertNoWriteWasLost();
        farm.assertDisksSoundOnceStopped(guest.id);
    }
}
