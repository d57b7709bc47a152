package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Gates.Step;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.persistence.DatabaseAddress;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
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

/**
 * Kills the agent or the server during a backup, a restore and each change of devices, while the user's command waits. As in
 * {@link VmKillsIT}, no kill is timed.
 */
@Tag("full")
@SuppressWarnings("try") // An outage is only there to be closed.
class VmDeviceKillsIT {
    @AutoClose
    private static Farm farm;

    private static Api api;
    private static Hypervisor host;
    private static Servers.Server server;

    /** The user's latest command that was left to run. */
    private CompletableFuture<Result> command;

    enum Victim {
        AGENT,
        SERVER;

        void kill() {
            (this == AGENT ? host.agent : server).kill();
        }
    }

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        farm = new Farm(1);
        api = farm.api;
        host = farm.hosts.get(0);
        server = farm.servers.all.get(0);
        drover("image add tools " + LinuxGuest.cd());
    }

    @AfterEach
    void nothingLeaks() throws IOException {
        revive();
        farm.clearAfterTakeover();
        api.column("/v1/volumes", "name").forEach(volume -> drover("volume delete " + volume));
        farm.clear();
        eventually()
                .untilAsserted(
                        () -> assertThat(api.column("/v1/images", "name")).containsOnly("tiny", "linux", "tools"));
    }

    private static void revive() throws IOException {
        if (!server.isRunning()) {
            server.start();
            server.awaitReady();
        }
        farm.revive();
    }

    /** No argument has a blank. */
    private static String drover(String line) {
        return farm.user.drover(line.split(" ", -1)).ok().strip();
    }

    private void begin(String line) {
        command = CompletableFuture.supplyAsync(
                () -> farm.user.drover(line.split(" ", -1)), work -> new Thread(work).start());
    }

    private static String virsh(String verb, String vm, String... more) {
        return host.virsh(Stream.concat(Stream.of(verb, host.domain(vm).orElseThrow()), Stream.of(more))
                        .toArray(String[]::new))
                .ok();
    }

    private static List<String> find(Path directory, String name) {
        return farm.user
                .run(List.of("find", directory.toString(), "-name", name))
                .out()
                .lines()
                .toList();
    }

    private static List<String> onHost(String name) {
        return find(host.agent.site.data.resolve("agent"), name);
    }

    private static Path home(String vm) {
        return host.agent.site.data.resolve("agent/vms/" + vm);
    }

    private static long promisedBytes() throws SQLException {
        try (Connection database =
                        DatabaseAddress.parse(farm.servers.databaseUrl()).connect();
                Statement query = database.createStatement();
                ResultSet sum = query.executeQuery("SELECT sum(disk_bytes) FROM disk_promise")) {
            sum.next();
            return sum.getLong(1);
        }
    }

    /** Whoever opens this pipe as a file waits until the result is closed, and then finds it empty. */
    private static Lan.Outage holdReaderOf(Path file) {
        farm.user.run(List.of("mkfifo", file.toString())).ok();
        return () -> farm.user
                .run(List.of("sh", "-ec", "exec 3<>\"$0\"; rm \"$0\"", file.toString()))
                .ok();
    }

    private static String tiny() {
        String vm = farm.create("tiny");
        Guests.awaitBoots(api, vm, 1);
        return vm;
    }

    @ParameterizedTest
    @EnumSource
    void eachChangeOfDevices(Victim victim) throws IOException, SQLException {
        LinuxGuest guest = new LinuxGuest(
                farm, drover("vm create --image linux --cdrom tools --cpus 0.25 --memory 160M --no-network"));
        String vm = guest.id;
        drover("volume create data --size 8M");
        long promised = promisedBytes();

        change(victim, vm, "disk attach %s --size 8M", xml -> xml.contains("'vdb'"));
        change(victim, vm, "disk attach %s --volume data", xml -> xml.contains("'vdc'"));
        guest.run("until [ -e /dev/vdb -a -e /dev/vdc ]; do sleep 0.1; done; test ! -e /dev/vdd");
        assertThat(farm.vm(vm).at("/spec/disks")).hasSize(3);
        assertThat(api.column("/v1/volumes", "vm")).containsExactly(vm);
        guest.keepWritingBlocks("vdb vdc");

        change(
                victim,
                vm,
                "resize %s --disk 1 --disk-size 16M",
                xml -> virsh("domblkinfo", vm, "vdb").matches("(?s)Capacity: +16777216\n.*"));
        guest.run("until [ $(cat /sys/block/vdb/size) = 32768 ]; do sleep 0.1; done");
        eventually().until(() -> promisedBytes() == promised + (16 << 20));

        change(victim, vm, "nic attach %s lan", xml -> xml.contains("<interface"));
        assertThat(api.column("/v1/networks/lan/addresses", "ip")).containsExactly(guest.address());
        guest.run("until ip link set eth0 up; do sleep 0.1; done; test ! -e /sys/class/net/eth1 && ip address add "
                + guest.address() + "/24 dev eth0");
        guest.awaitPing();
        change(victim, vm, "nic detach %s lan", xml -> !xml.contains("<interface"));
        assertThat(farm.vm(vm).path("nics")).isEmpty();

        String cd = api.get("/v1/images/tools").get("sha256").asText();
        change(victim, vm, "cdrom eject %s", xml -> true);
        assertThat(virsh("dumpxml", vm)).doesNotContain(cd);
        change(victim, vm, "cdrom insert %s tools", xml -> true);
        assertThat(virsh("dumpxml", vm)).contains(cd);

        int written = guest.stopWritingBlocks();
        assertThat(List.of(guest.blocksOn("vdb"), guest.blocksOn("vdc"))).containsOnly(written);
        change(victim, vm, "disk detach %s data", xml -> !xml.contains("'vdc'"));
        change(victim, vm, "disk detach %s 1 --delete", xml -> !xml.contains("'vdb'"));
        guest.run("test ! -e /dev/vdb -a ! -e /dev/vdc");
        guest.assertNotRebooted();
        assertThat(farm.vm(vm).at("/spec/disks")).hasSize(1);
        assertThat(host.disks()).as("disk 0 and the volume").hasSize(2);
        eventually().untilAsserted(() -> {
            assertThat(api.get("/v1/volumes/data").hasNonNull("vm")).isFalse();
            assertThat(api.list("/v1/networks/lan/addresses")).isEmpty();
            assertThat(promisedBytes()).isEqualTo(promised);
        });
    }

    /** The kill comes while libvirt waits for a frozen QEMU. So the change is made, and the victim never hears of that. */
    private void change(Victim victim, String vm, String line, Predicate<String> isMade) throws IOException {
        try (Lan.Outage ignored = host.freeze(host.qemus(vm).get(0))) {
            begin("vm " + line.formatted(vm));
            eventually().alias(line).until(() -> virsh("domcontrol", vm).contains("occupied"));
            victim.kill();
        }
        eventually().alias(line).until(() -> isMade.test(virsh("dumpxml", vm)));
        revive();
        command.join().ok();
        assertThat(farm.outcome(vm).get("state").asText()).isEqualTo("succeeded");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--size 8M", "--volume data"})
    void attachWithTheAgentKilledAsItMakesTheDisk(String disk) throws IOException {
        String vm = tiny();
        drover("volume create data --size 8M");

        try (Lan.Outage ignored =
                host.gates.holdAt(Step.AFTER_CLONE, () -> begin("vm disk attach " + vm + " " + disk))) {
            host.agent.kill();
        }
        revive();

        command.join().ok();
        assertThat(virsh("domblklist", vm)).contains("vdb").doesNotContain("vdc");
        assertThat(host.disks()).hasSize(2);
        assertThat(onHost("*draft-*")).isEmpty();
    }

    /** The volume or the address is set aside by then, and must not stand in the way of the command's next try. */
    @ParameterizedTest
    @CsvSource({
        "disk attach %s --volume data, 2, 1",
        "nic attach %s lan, 1, 2",
        "nic attach %s lan --ip 192.168.77.150, 1, 2"
    })
    void attachWithTheServerKilledBeforeItsJournalHasIt(String line, int disks, int cards)
            throws IOException, SQLException {
        String vm = tiny();
        drover("volume create data --size 8M");

        killServerAsItWrites("event_journal", "NEW.persistence_id = 'vm|" + vm + "'", "vm " + line.formatted(vm));

        command.join().ok();
        assertThat(farm.vm(vm).at("/spec/disks")).hasSize(disks);
        assertThat(farm.vm(vm).get("nics")).hasSize(cards);
        eventually()
                .untilAsserted(() -> assertThat(api.column("/v1/networks/lan/addresses", "ip"))
                        .containsExactlyInAnyOrderElementsOf(
                                farm.vm(vm).get("nics").findValuesAsText("ip")));
    }

    /** The guest must not have to wait for a server to be thawed. */
    @ParameterizedTest
    @ValueSource(strings = {"AGENT", "SERVER", "AGENT SERVER"})
    void backupWhileTheGuestIsFrozen(String victims) throws IOException {
        LinuxGuest guest = new LinuxGuest(
                farm, drover("vm create --image linux --cdrom tools --data-disk 16M --cpus 0.25 --memory 160M"));
        guest.run(
                "mkdir /cd /data && mount -o ro $(findfs LABEL=TEST_GUEST) /cd && mke2fs /dev/vdb && mount -t ext2 /dev/vdb /data");
        guest.run("/cd/agent/ld-linux* --library-path /cd/agent /cd/agent/qemu-ga -d -t / -f /ga.pid -p /dev/vport*");
        guest.run("echo 0 > /proc/sys/vm/dirty_writeback_centisecs; echo cached > /data/file");

        // A TPM's state is copied between the snapshot and the thaw.
        try (Lan.Outage ignored = holdReaderOf(home(guest.id).resolve("tpm.state"))) {
            begin("vm backup " + guest.id + " --to " + guest.id + ".backup");
            eventually().until(() -> hasSnapshot(guest.id));
            assertThat(freezeStatus(guest.id)).contains("frozen");
            Stream.of(victims.split(" ", -1)).map(Victim::valueOf).forEach(Victim::kill);
        }
        if (!host.agent.isRunning()) {
            host.agent.start();
        }
        eventually().untilAsserted(() -> assertThat(freezeStatus(guest.id)).contains("thawed"));
        revive();

        assertThat(command.join().err()).doesNotContain("power cut");
        assertBackedUp(guest.id);
        guest.run("echo thawed > /data/file");
        LinuxGuest copy = new LinuxGuest(farm, drover("vm restore " + guest.id + ".backup"));
        assertThat(copy.run("mkdir /data; mount -t ext2 /dev/vdb /data; cat /data/file"))
                .isEqualTo("cached");
    }

    private static String freezeStatus(String vm) {
        return virsh("qemu-agent-command", vm, "{\"execute\":\"guest-fsfreeze-status\"}");
    }

    private static boolean hasSnapshot(String vm) {
        return farm.user
                .run(List.of("qemu-img", "snapshot", "-l", "-U", home(vm) + "/disk0.qcow2"))
                .ok()
                .contains("drover-");
    }

    private void assertBackedUp(String vm) {
        command.join().ok();
        assertThat(hasSnapshot(vm)).isFalse();
        eventually().untilAsserted(() -> assertThat(onHost("backup-*")).isEmpty());
    }

    @ParameterizedTest(name = "{0}, stopped: {1}")
    @CsvSource({"AGENT, false", "AGENT, true", "SERVER, false"})
    void backupWhileItsDisksAreCopied(Victim victim, boolean stopped) throws IOException {
        String vm = tiny();
        if (stopped) {
            drover("vm stop " + vm + " --force --wait");
        }

        try (Lan.Outage ignored =
                host.gates.holdAt(Step.AFTER_EXPORT, () -> begin("vm backup " + vm + " --to " + vm + ".backup"))) {
            victim.kill();
        }
        revive();

        assertBackedUp(vm);
        Guests.awaitBoots(api, drover("vm restore " + vm + ".backup"), 1);
    }

    @ParameterizedTest
    @EnumSource
    void backupWhileItIsDownloaded(Victim victim) throws IOException {
        String vm = new LinuxGuest(farm, farm.create("linux")).id;

        try (Lan.Outage ignored = host.throttleTowards(server.machine)) {
            begin("vm backup " + vm + " --to " + vm + ".backup");
            eventually()
                    .until(() -> find(farm.user.scratch, ".drover-*.part").stream()
                            .anyMatch(part -> Path.of(part).toFile().length() > 0));
            victim.kill();
        }
        revive();

        assertBackedUp(vm);
        assertThat(find(farm.user.scratch, ".drover-*.part")).isEmpty();
        new LinuxGuest(farm, drover("vm restore " + vm + ".backup")).assertNotRebooted();
    }

    @Test
    void backupWithTheServerKilledOnceTheAgentHasSentAll() throws IOException {
        String vm = drover("vm create --cdrom tools --disk-size 1M --cpus 0.25 --memory 16M --wait");
        farm.act(vm, "backups");
        long number = farm.outcome(vm).get("number").asLong();
        String download = "/v1/vms/" + vm + "/backups/" + number;
        Path last = home(vm).resolve("backup-" + number + "/the-last-file");

        farm.user.run(List.of("mkfifo", last.toString())).ok();
        var unused = CompletableFuture.runAsync(() -> api.text(download), work -> new Thread(work).start());
        // A pipe opens once the agent has come to it.
        try (OutputStream ignored = Files.newOutputStream(last)) {
            Files.delete(last);
            server.signal("STOP");
        }
        eventually()
                .alias("the rest waiting unread")
                .untilAsserted(
                        () -> assertThat(server.machine.run("ss", "-Htn").ok()).containsPattern("ESTAB +\\d{5}"));
        server.kill();
        revive();

        eventually().untilAsserted(() -> assertThat(api.text(download)).contains("SHA256SUMS"));
        eventually().untilAsserted(() -> assertThat(onHost("backup-*")).isEmpty());
    }

    @ParameterizedTest
    @EnumSource
    void restoreWhileItsDisksAreMade(Victim victim) throws IOException {
        String vm = tiny();
        drover("vm backup " + vm + " --to " + vm + ".backup");

        try (Lan.Outage ignored =
                host.gates.holdAt(Step.AFTER_CLONE, () -> begin("vm restore " + vm + ".backup --wait"))) {
            victim.kill();
        }
        revive();

        Guests.awaitBoots(api, command.join().ok().strip(), 1);
        assertThat(host.domains()).hasSize(2);
    }

    /** The disk has been uploaded by then. */
    @ParameterizedTest
    @CsvSource({"image, true", "event_journal, NEW.persistence_id ~ '^vm' AND NEW.sequence_number = 1"})
    void restoreWithTheServerKilledAsItWrites(String table, String condition) throws IOException, SQLException {
        String vm = tiny();
        drover("vm backup " + vm + " --to " + vm + ".backup");

        killServerAsItWrites(table, condition, "vm restore " + vm + ".backup --wait");

        Guests.awaitBoots(api, command.join().ok().strip(), 1);
        assertThat(host.domains()).hasSize(2);
        assertThat(api.list("/v1/networks/lan/addresses")).hasSize(2);
    }

    /** A trigger holds the first such row, which is then lost. A lock on the table could catch another's write instead. */
    private void killServerAsItWrites(String table, String condition, String line) throws IOException, SQLException {
        try (Connection database =
                        DatabaseAddress.parse(farm.servers.databaseUrl()).connect();
                Statement sql = database.createStatement()) {
            sql.execute("""
                CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
                CREATE TRIGGER hold BEFORE INSERT ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION hold()""".formatted(table, condition));
            String held = " FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
            try {
                begin(line);
                eventually().until(() -> sql.executeQuery("SELECT" + held).next());
            } finally {
                server.kill();
                sql.execute("SELECT pg_terminate_backend(pid, 10000)" + held);
                sql.execute("DROP FUNCTION hold CASCADE");
            }
        }
        revive();
    }
}
