package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.it.rig.SmallDisk;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a Linux guest sees of its VM's life, on one host with a bridge. */
@Tag("full")
class GuestIT {
    @AutoClose
    private static SmallDisk small;

    @AutoClose
    private static Farm farm;

    private static Api api;
    private static Hypervisor host;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        small = new SmallDisk("8m");
        farm = new Farm(1, "--datastore", "small=" + small.path, "--disk-overcommit", "20");
        api = farm.api;
        host = farm.hosts.get(0);
    }

    @AfterEach
    void deletingLeavesNothing() {
        farm.clear();
    }

    private static String drover(String... arguments) {
        return farm.user.drover(arguments).ok().strip();
    }

    /** As at a keyboard: the input stays open until the answer is on the screen. */
    private static void assertConsoleAnswers(String vm, String typed, String answer) throws IOException {
        String script = """
                { printf '%s\\n' "$2"; until grep -q "$3" screen; do sleep 0.1; done; } | "$0" vm console "$1" --linger 1s > screen
                """;
        Files.writeString(farm.user.scratch.resolve("screen"), "");
        farm.user
                .run(List.of(
                        "timeout",
                        "120",
                        "sh",
                        "-c",
                        script,
                        System.getProperty("drover.distribution") + "/bin/drover",
                        vm,
                        typed,
                        answer))
                .ok();
        assertThat(Site.read(farm.user.scratch.resolve("screen"))).contains(answer);
    }

    private static void stop(LinuxGuest guest) {
        api.post("/v1/vms/" + guest.id + "/stop", Map.of("graceSeconds", 100));
        assertThat(api.awaitVm(guest.id, "stopped").get("reason").asText()).contains("powered off");
    }

    @Test
    void aSeededGuestKeepsItsAddressAndItsDiskOverAStopAndAResize() throws IOException {
        LinuxGuest guest = new LinuxGuest(
                farm,
                farm.create(
                        "linux",
                        "name",
                        "Web 1",
                        "cloudInit",
                        Map.of(
                                "sshKeys",
                                List.of("ssh-ed25519 AAAA ann@desk"),
                                "userData",
                                "\uFEFF#!/bin/sh\r\necho 'from user data' > /ran\r\n")));
        String address = guest.address();

        assertThat(guest.run("hostname; cat /ran")).isEqualTo("web-1\nfrom user data");
        assertThat(guest.run("cat /seed/meta-data")).contains("ssh-ed25519 AAAA ann@desk");
        assertThat(api.column("/v1/networks/lan/addresses", "ip")).containsExactly(address);
        guest.awaitPing();

        assertConsoleAnswers(guest.id, "echo $(hostname) says $((6 * 7))", "web-1 says 42");

        drover("vm", "suspend", guest.id);
        eventually().until(() -> host.state(guest.id).equals("paused"));
        int typedWhilePaused = guest.type("echo kept > /disk/note");
        assertThat(farm.servers.lan.desk.run("ping", "-c1", "-W1", address).status())
                .isEqualTo(1);
        drover("vm", "resume", guest.id);
        guest.answerTo(typedWhilePaused);
        guest.assertNotRebooted();

        stop(guest);
        assertThat(api.get("/v1/hosts/h1").at("/allocated/memoryBytes").asLong())
                .isZero();
        drover("vm", "resize", guest.id, "--vcpus", "2", "--memory", "256M", "--disk-size", "96M");
        farm.act(guest.id, "start");
        guest.awaitNextBoot();

        assertThat(guest.run("cat /disk/note; wc -l < /disk/boots")).isEqualTo("kept\n2");
        assertThat(guest.run("nproc; blockdev --getsize64 /dev/vda")).isEqualTo("2\n" + (96 << 20));
        assertThat(Integer.parseInt(guest.run("free -m | awk '/Mem/ {print $2}'")))
                .isBetween(129, 256);
        assertThat(guest.address()).isEqualTo(address);
        guest.awaitPing();
    }

    @Test
    void aGuestFromAnOpenNebulaTemplateGetsItsContextAndReboots() throws IOException {
        Path template = Files.writeString(farm.user.scratch.resolve("db.tmpl"), """
                NAME = db
                CPU = 0.5
                MEMORY = 128
                DISK = [ IMAGE = linux ]
                DISK = [ TYPE = swap, SIZE = 8 ]
                NIC = [ NETWORK = lan, IP = 192.168.77.150 ]
                SCHED_REQUIREMENTS = "NAME = \\"h*\\""
                CONTEXT = [
                  NETWORK = YES,
                  SET_HOSTNAME = "$NAME-$VMID",
                  START_SCRIPT = "echo \\"it's at $NIC[IP]\\" > /ran" ]
                """);
        LinuxGuest guest = new LinuxGuest(farm, drover("vm", "create", template.toString()));

        assertThat(guest.run("hostname; cat /ran")).isEqualTo("db-" + guest.id + "\nit's at 192.168.77.150");
        assertThat(guest.run("swapon /dev/vdb && cat /proc/swaps")).contains("/dev/vdb");
        guest.awaitPing();

        drover("vm", "reboot", guest.id, "--grace", "100s");
        guest.awaitNextBoot();

        assertThat(guest.log()).contains("GUEST-OFF");
        assertThat(guest.run("wc -l < /disk/boots")).isEqualTo("2");
        guest.awaitPing();
    }

    @Test
    void aGuestRevertsToASnapshotAndItsSavedDiskBootsAnother() {
        LinuxGuest guest = new LinuxGuest(farm, farm.create("linux"));
        guest.run("echo before > /disk/note");
        drover("vm", "snapshot", "create", guest.id, "good");
        guest.assertNotRebooted();
        guest.run("echo after > /disk/note");

        drover("vm", "snapshot", "revert", guest.id, "good");
        guest.awaitNextBoot();

        assertThat(guest.run("cat /disk/note")).isEqualTo("before");
        assertThat(api.column("/v1/vms/" + guest.id + "/snapshots", "name")).containsExactly("good");
        drover("vm", "snapshot", "delete", guest.id, "good");
        assertThat(api.list("/v1/vms/" + guest.id + "/snapshots")).isEmpty();

        stop(guest);
        drover("vm", "save-disk", guest.id, "golden");
        farm.clear();
        LinuxGuest copy = new LinuxGuest(
                farm, farm.create("golden", "disks", List.of(Map.of("image", "golden", "fullClone", true))));

        assertThat(copy.run("cat /disk/note; wc -l < /disk/boots")).isEqualTo("before\n3");
        assertThat(farm.user.drover("image", "delete", "golden").err()).contains("in use by VM " + copy.id);
        farm.clear();
        drover("image", "delete", "golden");
    }

    @Test
    void theRestartPolicyTellsACrashFromAPowerOff() {
        String onFailure = farm.create("tiny", "restart", "on-failure");
        String always = farm.create("tiny", "restart", "always");
        List<String> both = List.of(onFailure, always);
        both.forEach(vm -> Guests.awaitBoots(api, vm, 1));

        both.forEach(vm -> host.kill(host.qemus(vm)));
        both.forEach(vm -> eventually().until(() -> farm.vm(vm).get("attempt").asInt() == 2));
        both.forEach(vm -> Guests.awaitBoots(api, vm, 2));

        both.forEach(vm -> host.virsh("shutdown", host.domain(vm).orElseThrow()).ok());
        eventually().until(() -> farm.vm(always).get("attempt").asInt() == 3);
        Guests.awaitBoots(api, always, 3);
        assertThat(api.awaitVm(onFailure, "stopped").get("attempt").asInt()).isEqualTo(2);
    }

    @Test
    void aFrozenQemuDelaysNoOtherVmOrJob() {
        String frozen = farm.create("tiny");
        Guests.awaitBoots(api, frozen, 1);

        try (Lan.Outage ignored = host.freeze(host.qemus(frozen).get(0))) {
            api.post("/v1/vms/" + frozen + "/snapshots", Map.of("name", "stuck"));
            String other = farm.create("tiny");
            Guests.awaitBoots(api, other, 1);
            drover("vm", "snapshot", "create", other, "free");
            farm.act(other, "delete");
            api.awaitVm(other, "deleted");
            api.awaitJob(api.submit("true"), "succeeded");

            assertThat(farm.vm(frozen).at("/operation/state").asText()).isEqualTo("running");
            farm.act(frozen, "delete");
            api.awaitVm(frozen, "deleted");
        }
    }

    @Test
    void aDomainThatDroverDidNotMakeIsLeftAlone() throws IOException {
        String vm = farm.create("tiny");
        Guests.awaitBoots(api, vm, 1);
        String foreign = "drover-000000000000-" + vm;
        Path xml = Files.writeString(farm.user.scratch.resolve("foreign.xml"), """
                <domain type='qemu'><name>%s</name><memory unit='MiB'>16</memory>
                <os><type arch='x86_64' machine='pc'>hvm</type></os></domain>
                """.formatted(foreign));
        host.virsh("create", "--paused", xml.toString()).ok();
        try {
            host.agent.kill();
            farm.revive();
            farm.act(vm, "delete");
            api.awaitVm(vm, "deleted");

            assertThat(host.domains()).containsExactly(foreign);
            assertThat(host.virsh("domstate", foreign).ok().strip()).isEqualTo("paused");
        } finally {
            host.virsh("destroy", foreign);
        }
    }

    @Test
    void aFullDatastoreFailsOnlyTheVmThatDoesNotFit() {
        String before = farm.create("tiny", "datastore", "small");
        Guests.awaitBoots(api, before, 1);

        String big = farm.create(
                "linux", "datastore", "small", "disks", List.of(Map.of("image", "linux", "fullClone", true)));

        assertThat(api.awaitVm(big, "failed").get("reason").asText()).containsIgnoringCase("space");
        assertThat(farm.vmFiles(small.path)).noneMatch(file -> file.contains("/vms/" + big + "/"));
        Guests.awaitBoots(api, farm.create("tiny", "datastore", "small"), 1);
        farm.awaitOnlyOn(host, before);
        farm.clear();
        assertThat(farm.vmFiles(small.path)).isEmpty();
    }

    @Test
    void anInterruptedUploadLeavesNothing() throws IOException {
        Servers.Server server = farm.servers.all.get(0);
        File stored = server.site.data.resolve("server/images").toFile();
        String[] before = stored.list();

        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort())) {
            OutputStream out = socket.getOutputStream();
            out.write(
                    "POST /v1/images?name=half HTTP/1.1\r\nHost: drover\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
                            .formatted(farm.user.environment.get("DROVER_TOKEN"), 2 << 20)
                            .getBytes(UTF_8));
            out.write(new byte[1 << 20]);
            eventually().until(() -> stored.list().length > before.length);
        }

        eventually().untilAsserted(() -> assertThat(stored.list()).containsExactlyInAnyOrder(before));
        assertThat(api.column("/v1/images", "name")).doesNotContain("half");
    }
}
