package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Gates;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.LeasingHost;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A leased VM and a leased job on a host that comes to grief. Their successors must not start while they can still write.
 * Only h1 has a watchdog. With T = 1 s and W = 15 s, holders get TERM after 8 s and KILL after 18 s, and the host is dead after 23 s.
 */
@Tag("full")
@SuppressWarnings("try") // An outage is only there to be closed.
class FencingIT {
    private static Farm farm;
    private static Api api;
    private static LeasingHost armed;
    private static LeasingHost bare;

    private String vm;
    private String job;
    private Path ticks;
    private long startsBefore;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        farm = new Farm(2);
        api = farm.api;
        Path shared = Files.write(farm.user.scratch.resolve("lease storage"), new byte[4 << 20]);
        armed = new LeasingHost(farm.hosts.get(0), shared);
        bare = new LeasingHost(farm.hosts.get(1), shared);
        armed.fitWatchdog();
        farm.revive();
        farm.user
                .drover(
                        "lockspace",
                        "create",
                        "san",
                        LeasingHost.LEASES,
                        "--host",
                        "h1",
                        "--io-timeout",
                        "1s",
                        "--watchdog-timeout",
                        "15s")
                .ok();
        List.of("san/vm", "san/job").forEach(lease -> api.post("/v1/leases", Map.of("name", lease)));
        farm.hosts.forEach(
                host -> api.post("/v1/hosts/" + host.name + "/join-lockspaces", Map.of("all", true, "async", true)));
    }

    @AfterAll
    static void down() throws IOException {
        try (Farm all = farm;
                LeasingHost one = armed;
                LeasingHost other = bare) {
            if (all != null) {
                all.hosts.forEach(host ->
                        api.post("/v1/hosts/" + host.name + "/leave-lockspaces", Map.of("all", true, "force", true)));
            }
        }
    }

    @BeforeEach
    void bothHaveJoined() {
        awaitJoined();
        startsBefore = starts();
    }

    @AfterEach
    void nothingIsLeftHeld() throws IOException {
        farm.revive();
        if (job != null) {
            api.post("/v1/jobs/" + job + "/cancel");
            api.awaitJob(job, "cancelled");
        }
        farm.clearAfterTakeover();
        eventually()
                .untilAsserted(() -> assertThat(api.list("/v1/leases"))
                        .allMatch(lease -> lease.get("holders").isEmpty()));
    }

    private static void awaitJoined() {
        eventually()
                .untilAsserted(() -> assertThat(
                                api.get("/v1/lockspaces/san").get("members").findValuesAsText("state"))
                        .containsExactly("joined", "joined"));
    }

    private static long starts() {
        return farm.hosts.stream()
                .mapToLong(host -> host.gates.timesAt(Gates.Step.START))
                .sum();
    }

    private static String leasedVm(Hypervisor on) {
        String vm = farm.create(
                "tiny",
                "datastore",
                "shared",
                "leases",
                List.of(Map.of("lease", "san/vm")),
                "rank",
                "TARGET.Machine == \"" + on.name + "\"");
        farm.awaitOnlyOn(on, vm);
        return vm;
    }

    /** The job shrugs off TERM, and writes until it is killed. */
    private void startWorkOn(Hypervisor host) throws IOException {
        String other = "/v1/hosts/" + farm.otherThan(host).name;
        ticks = Files.createTempFile(farm.user.scratch, "ticks", "");
        api.post(other + "/drain");
        job = api.submit(
                "test -s " + ticks + " || trap '' TERM; while :; do echo $$ >> " + ticks + "; sleep 0.1; done",
                "rerunnable",
                true,
                "workDir",
                "/",
                "leases",
                List.of(Map.of("lease", "san/job")));
        assertThat(api.awaitJob(job, "running").get("host").asText()).isEqualTo(host.name);
        api.post(other + "/resume");
        vm = leasedVm(host);
        eventually()
                .until(() -> Files.size(ticks) > 0
                        && api.list("/v1/leases").stream()
                                .noneMatch(lease -> lease.get("holders").isEmpty()));
    }

    /** The new host is held just before it launches QEMU, and by then the old one must have none. */
    private void expectTakeoverFrom(Hypervisor old, Runnable cause) throws IOException {
        Hypervisor next = farm.otherThan(old);
        try (Lan.Outage gate = next.gates.holdAt(Gates.Step.START, cause)) {
            assertThat(old.qemus(vm)).as("the old QEMU").isEmpty();
        }
        eventually()
                .untilAsserted(() -> assertThat(List.of(farm.vm(vm), api.get("/v1/jobs/" + job)))
                        .allSatisfy(work -> assertThat(work.get("state").asText() + " on "
                                        + work.path("host").asText())
                                .isEqualTo("running on " + next.name)));
        eventually().until(() -> Site.read(ticks).lines().distinct().count() == 2);
        List<String> writers = Site.read(ticks).lines().toList();
        assertThat(writers.subList(0, writers.lastIndexOf(writers.get(0))))
                .as("the writers until the old job's last write")
                .containsOnly(writers.get(0));
        assertThat(starts() - startsBefore).as("tries to start QEMU").isEqualTo(2);
    }

    @Test
    void aLeasedVmsVolumeIsRefusedToAnotherVmUntilItIsDetached() {
        farm.user
                .drover("volume", "create", "data", "--size", "8M", "--datastore", "shared")
                .ok();
        vm = leasedVm(armed.hypervisor);
        String other = farm.create("tiny", "datastore", "shared", "requirements", "TARGET.Machine == \"h2\"");
        farm.awaitOnlyOn(bare.hypervisor, other);
        String[] attachToOther = {"vm", "disk", "attach", other, "--volume", "data"};

        farm.user.drover("vm", "disk", "attach", vm, "--volume", "data").ok();
        assertThat(disksOf(vm)).contains("vdb");
        assertThat(farm.user.drover(attachToOther).err()).contains("VM " + vm);
        assertThat(disksOf(other)).doesNotContain("vdb");

        // This guest never lets go of a disk.
        farm.user.drover("vm", "stop", vm, "--force", "--wait").ok();
        farm.user.drover("vm", "disk", "detach", vm, "data").ok();
        farm.user.drover(attachToOther).ok();
        assertThat(disksOf(other)).contains("vdb");
    }

    private static String disksOf(String vm) {
        Hypervisor host = farm.hostOf(vm);
        return host.virsh("domblklist", host.domain(vm).orElseThrow()).ok();
    }

    @Test
    void theHostIsKilled() throws IOException {
        startWorkOn(armed.hypervisor);
        expectTakeoverFrom(armed.hypervisor, armed::cutPower);
    }

    static Stream<Named<Supplier<Lan.Outage>>> faultsThatTheFenceSurvives() {
        return Stream.of(
                Named.of("its storage fails", () -> armed.storage.fail()),
                Named.of("its storage stalls", () -> armed.storage.stall()),
                Named.of("its agent is frozen", () -> armed.hypervisor.agent.freeze()));
    }

    @ParameterizedTest
    @MethodSource
    void faultsThatTheFenceSurvives(Supplier<Lan.Outage> fault) throws IOException {
        startWorkOn(armed.hypervisor);
        int resets = armed.resets.get();
        try (Lan.Outage outage = fault.get()) {
            expectTakeoverFrom(armed.hypervisor, () -> {});
        }
        assertThat(armed.resets).as("signals were enough").hasValue(resets);
        awaitJoined();
        farm.awaitOnlyOn(bare.hypervisor, vm);
    }

    @Test
    void withTheAgentAndItsFenceFrozenTheWatchdogResetsTheHost() throws IOException {
        startWorkOn(armed.hypervisor);
        int resets = armed.resets.get();
        expectTakeoverFrom(armed.hypervisor, () -> {
            armed.hypervisor.agent.signal("STOP");
            farm.user.signal("STOP", armed.fence());
        });
        assertThat(armed.resets).hasValue(resets + 1);
    }

    @Test
    void aHostWithNoWatchdogIsTakenOverOnlyOnTheOperatorsWord() throws IOException {
        startWorkOn(bare.hypervisor);
        bare.cutPower();
        eventually()
                .until(() -> api.get("/v1/lockspaces/san")
                        .at("/members/1/reason")
                        .asText()
                        .contains("had no watchdog"));
        assertThat(api.get("/v1/vms/" + vm + "/wait?state=failed,pending,starting&timeoutSeconds=5")
                        .get("state")
                        .asText())
                .isEqualTo("running");
        try {
            expectTakeoverFrom(
                    bare.hypervisor,
                    () -> farm.user
                            .drover("lockspace", "set-fencing", "san", "software")
                            .ok());
        } finally {
            farm.user.drover("lockspace", "set-fencing", "san", "watchdog").ok();
        }
    }

    @Test
    void aHostThatIsCutOffButStillRenewingKeepsItsWork() throws IOException {
        startWorkOn(armed.hypervisor);
        List<Long> qemu = armed.hypervisor.qemus(vm);
        try (Lan.Outage outage = armed.hypervisor.agent.machine.unplug()) {
            eventually()
                    .until(() -> api.get("/v1/hosts/h1").get("state").asText().equals("down"));
            assertThat(api.get("/v1/lockspaces/san").at("/disk/0/state").asText())
                    .isEqualTo("live");
        }
        farm.revive();
        assertThat(armed.hypervisor.qemus(vm)).isEqualTo(qemu);
        assertThat(api.awaitJob(job, "running").get("attempt").asInt()).isEqualTo(1);
        assertThat(starts() - startsBefore).isEqualTo(1);
        // Spares the wait for the KILL of a cancel.
        farm.user.signal(
                "KILL", Long.parseLong(Site.read(ticks).lines().findFirst().orElseThrow()));
        api.awaitJob(job, "failed");
        job = null;
    }

    @Test
    void theLeaseFollowsAMigration() {
        vm = leasedVm(armed.hypervisor);
        long version = holder().get("version").asLong();
        for (Hypervisor target : List.of(bare.hypervisor, armed.hypervisor)) {
            farm.act(vm, "migrate");
            assertThat(farm.outcome(vm).get("state").asText()).isEqualTo("succeeded");
            assertHeldOnlyBy(target);
            assertThat(holder().get("version").asLong()).isEqualTo(++version);
        }
        assertThat(api.column("/v1/vms/" + vm + "/events", "type")).doesNotContain("restarted");
    }

    /** The source is held where the guest has left it, so the lease is about to be free for a moment. */
    @Test
    void anotherUsersWaitingJobNeverWinsTheGapOfAMigration() throws IOException {
        vm = leasedVm(armed.hypervisor);
        farm.user.drover("lease", "set", "san/vm", "--users", "daemon").ok();
        job = farm.addUser("daemon").submit("sleep 600", "workDir", "/", "leases", List.of(Map.of("lease", "san/vm")));

        for (Hypervisor target : List.of(bare.hypervisor, armed.hypervisor)) {
            try (Lan.Outage gate =
                    farm.otherThan(target).gates.holdAt(Gates.Step.STOPPED, () -> farm.act(vm, "migrate"))) {
                assertThat(api.get("/v1/jobs/" + job).get("state").asText()).isEqualTo("queued");
            }
            assertThat(farm.outcome(vm).get("state").asText()).isEqualTo("succeeded");
            assertHeldOnlyBy(target);
        }
        assertThat(api.column("/v1/jobs/" + job + "/events", "type")).containsExactly("submitted");

        farm.act(vm, "delete");
        api.awaitJob(job, "running");
    }

    private static JsonNode holder() {
        return eventually()
                .until(() -> api.get("/v1/leases/san/vm").get("holders"), holders -> holders.size() == 1)
                .get(0);
    }

    private void assertHeldOnlyBy(Hypervisor home) {
        farm.awaitOnlyOn(home, vm);
        eventually().until(() -> holder().get("host").asText().equals(home.name));
    }

    /** The target is held at the first three steps. At the last the source is: the guest has left it, and the lease has not. */
    @ParameterizedTest(name = "the {0} loses power at {1}")
    @CsvSource({
        "source, MIGRATE",
        "source, START",
        "source, STARTED",
        "source, STOPPED",
        "target, MIGRATE",
        "target, START",
        "target, STARTED",
        "target, STOPPED"
    })
    void eitherSideIsKilledAtEachStepOfAMigration(String side, Gates.Step step) throws IOException {
        Hypervisor source = side.equals("source") ? armed.hypervisor : bare.hypervisor;
        Hypervisor target = farm.otherThan(source);
        vm = leasedVm(source);
        try (Lan.Outage gate =
                (step == Gates.Step.STOPPED ? source : target).gates.holdAt(step, () -> farm.act(vm, "migrate"))) {
            armed.cutPower();
        }
        eventually().untilAsserted(() -> {
            assertThat(farm.vm(vm).get("state").asText() + " on "
                            + farm.vm(vm).get("host").asText())
                    .isEqualTo("running on h2");
            assertThat(bare.hypervisor.state(vm)).isEqualTo("running");
        });
        farm.revive();
        assertHeldOnlyBy(bare.hypervisor);
        long restarts = api.column("/v1/vms/" + vm + "/events", "type").stream()
                .filter("restarted"::equals)
                .count();
        assertThat(restarts).isLessThanOrEqualTo(side.equals("source") || step == Gates.Step.STOPPED ? 1 : 0);
        assertThat(starts() - startsBefore)
                .as("one boot, at most one arrival, and each restart")
                .isBetween(1 + restarts, 2 + restarts);
        farm.assertDisksSoundOnceStopped(vm);
    }
}
