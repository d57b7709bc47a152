package dev.drover.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Hypervisor;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A VM's day: devices that come and go, a backup, and a move of its disks. */
class VmDevicesIT {
    @AutoClose
    private static Farm farm;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        Farm.assumeRoot();
        farm = new Farm(2);
    }

    @AfterEach
    void deletingLeavesNothing() {
        farm.clear();
    }

    /** No argument has a blank. */
    private static String drover(String line) {
        return farm.user.drover(line.split(" ", -1)).ok().strip();
    }

    private static String refusal(String line) {
        Result result = farm.user.drover(line.split(" ", -1));
        assertThat(result.status()).as("%s: %s", line, result).isEqualTo(1);
        return result.err();
    }

    private static void awaitDevice(LinuxGuest guest, String path) {
        guest.run("until [ -e " + path + " ]; do sleep 0.1; done");
    }

    @Test
    void aWritingGuestIsGivenAVolumeGrownBackedUpAndMigratedWithItsDisks() {
        LinuxGuest guest = new LinuxGuest(
                farm,
                drover("vm create --image linux --name writer --cpus 0.25 --memory 128M --data-disk 8M --network lan"));
        drover("volume create data --size 8M");
        drover("vm disk attach writer --volume data");
        awaitDevice(guest, "/dev/vdc");
        guest.keepWritingBlocks("vdb vdc");
        assertThat(refusal("vm create --image tiny --volume data")).contains("VM " + guest.id);

        drover("vm resize writer --disk-size 100M");
        guest.run("until [ $(cat /sys/block/vda/size) = 204800 ]; do sleep 0.1; done");
        drover("vm backup writer --to writer.backup");
        Hypervisor source = farm.hostOf(guest.id);
        drover("vm migrate writer --with-disks");
        farm.awaitOnlyOn(farm.otherThan(source), guest.id);
        guest.assertNotRebooted();
        int written = guest.stopWritingBlocks();
        assertThat(List.of(guest.blocksOn("vdb"), guest.blocksOn("vdc"))).containsOnly(written);
        Site.eventually().untilAsserted(() -> assertThat(source.disks()).isEmpty());

        LinuxGuest restored = new LinuxGuest(farm, drover("vm restore writer.backup --name copy"));
        int saved = restored.blocksOn("vdc");
        assertThat(saved).isBetween(1, written);
        assertThat(restored.blocksOn("vdb")).as("both disks at one instant").isBetween(saved, saved + 1);
        assertThat(restored.run("cat /sys/block/vda/size")).isEqualTo("204800");

        assertThat(refusal("volume delete data")).contains("VM " + guest.id);
        drover("vm disk detach writer data");
        guest.run("test ! -e /dev/vdc");
        assertThat(refusal("host remove " + farm.hostOf(guest.id).name)).contains("data of root");
        drover("vm screenshot writer screen.png");
        assertThat(farm.user.scratch.resolve("screen.png")).isNotEmptyFile();
        drover("volume delete data");
    }

    @Test
    void aGuestBehindNatGetsItsAddressByDhcpAndItsFirewallClosesAPort() {
        drover("network create nat --nat");
        drover("firewall create web --allow tcp:80");
        LinuxGuest guest =
                new LinuxGuest(farm, drover("vm create --image linux --cpus 0.25 --memory 128M --no-network"));
        Lan.Machine host = farm.hostOf(guest.id).agent.machine;
        String links = host.run("ip", "-brief", "link").ok();
        drover("vm nic attach " + guest.id + " nat");
        assertThat(guest.askDhcp("eth0")).isEqualTo(guest.address());
        guest.run("ping -c1 -W5 " + farm.servers.lan.desk.address + "; httpd -p 80 && httpd -p 81 && ping -c1 -W5 "
                + farm.servers.lan.desk.address);
        assertThat(answers(host, guest.address(), 81)).isTrue();

        drover("vm set " + guest.id + " --firewall web");
        assertThat(answers(host, guest.address(), 80)).isTrue();
        assertThat(answers(host, guest.address(), 81)).isFalse();
        drover("firewall set web --allow tcp:81");
        Site.eventually().until(() -> answers(host, guest.address(), 81));
        assertThat(answers(host, guest.address(), 80)).isFalse();

        drover("vm nic detach " + guest.id + " nat");
        assertThat(host.run("ip", "-brief", "link").ok())
                .as("its bridge has gone")
                .isEqualTo(links);
        assertThat(host.processes())
                .noneMatch(process -> Site.commandLine(process.pid()).contains("dnsmasq"));
    }

    @Test
    @Tag("full")
    void aBridgeGoesWithItsLastGuestEvenIfDhcpCouldNotRestartWhenAnEarlierOneLeft() {
        drover("network create brief --nat");
        List<String> guests = Stream.generate(() -> farm.create(
                        "tiny",
                        "nics",
                        List.of(Map.of("network", "brief")),
                        "requirements",
                        "TARGET.Machine == \"h1\""))
                .limit(2)
                .toList();
        guests.forEach(id -> drover("vm wait " + id));
        Lan.Machine host = farm.hostOf(guests.get(0)).agent.machine;
        String bridge = farm.vm(guests.get(0)).at("/nics/0/bridge").asText();

        host.run("ip", "link", "delete", bridge).ok();
        drover("vm delete --wait " + guests.get(0));
        Site.eventually().until(() -> host.run("ip", "-brief", "link").ok().contains(bridge));
        drover("vm delete --wait " + guests.get(1));

        assertThat(host.run("ip", "-brief", "link").ok()).doesNotContain(bridge);
    }

    @Test
    @Tag("full")
    void onTheSitesBridgeAGuestIsServedOnlyItsOwnAddressAndItsFirewallFollowsIt() {
        farm.user
                .drover(
                        "network",
                        "create",
                        "Office, 2nd floor",
                        "--bridge",
                        "br0",
                        "--range",
                        "192.168.77.200-192.168.77.209",
                        "--dhcp")
                .ok();
        drover("firewall create office --allow tcp:80@192.168.77.254/32");
        Map<String, Object> card = Map.of("network", "Office, 2nd floor", "firewalls", List.of("office"));
        String neighbours = farm.vm(farm.create("tiny", "held", true, "nics", List.of(card)))
                .at("/nics/0/ip")
                .asText();
        LinuxGuest guest = new LinuxGuest(farm, farm.create("linux", "nics", List.of(card)));
        Lan.Machine desk = farm.servers.lan.desk;
        for (int host = 0; host < 2; host++) {
            guest.run("ip -4 address flush dev eth0; true");
            assertThat(guest.askDhcp("eth0 -r " + neighbours)).isEqualTo(guest.address());
            guest.run("killall httpd; sleep 1; httpd -p 80 && httpd -p 81 && ip address add " + neighbours
                    + "/24 dev eth0");
            Site.eventually().until(() -> answers(desk, guest.address(), 80));
            assertThat(answers(desk, guest.address(), 81)).isFalse();
            assertThat(answers(farm.hosts.get(host).agent.machine, guest.address(), 80))
                    .isFalse();
            assertThat(answers(desk, neighbours, 80)).isFalse();
            drover("vm migrate " + guest.id + " --with-disks");
        }
    }

    private static boolean answers(Lan.Machine from, String address, int port) {
        return from.run("socat", "-u", "/dev/null", "TCP:" + address + ":" + port + ",connect-timeout=2")
                        .status()
                == 0;
    }

    @Test
    void anOvaIsImportedWithItsMacAndBoots() throws IOException {
        Files.copy(
                Path.of("../control-plane/cli/src/test/resources/dev/drover/cli/ovf/mail.ovf"),
                farm.user.scratch.resolve("mail.ovf"));
        farm.user
                .run(
                        List.of(
                                "sh",
                                "-ec",
                                "qemu-img convert -O vmdk -o subformat=streamOptimized tiny.raw mail-disk1.vmdk; tar -cf mail.ova mail.ovf mail-disk1.vmdk"))
                .ok();
        assertThat(refusal("image add mail mail.ova")).contains("vm import");
        assertThat(refusal("vm import mail.ova")).contains("VM Network");
        farm.user
                .drover("network", "create", "VM Network", "--bridge", "br0", "--unmanaged")
                .ok();

        String vm = drover("vm import mail.ova --cpus 0.25");
        Guests.awaitBoots(farm.api, vm, 1);
        assertThat(farm.vm(vm).at("/nics/0/mac").asText()).isEqualTo("00:50:56:ab:cd:ef");
        assertThat(farm.vm(vm).at("/spec/disks")).hasSize(2);
        Api ida = farm.addUser("ida");
        drover("vm stop " + vm + " --force --wait");
        drover("vm set " + vm + " --owner ida");
        assertThat(ida.column("/v1/images", "owner"))
                .as("its uploaded disk goes with it")
                .contains("ida");
    }

    @ParameterizedTest
    @Tag("full")
    @ValueSource(strings = {"vmdk", "vhdx", "vmdk -o subformat=twoGbMaxExtentFlat"})
    void anotherHypervisorsDiskIsConvertedAndComesBackOut(String format) {
        String name = "disk" + format.length() + format.charAt(1);
        farm.user
                .run(List.of(("qemu-img convert -O " + format + " tiny.raw " + name).split(" ", -1)))
                .ok();
        drover("image add " + name + " " + name);
        drover("image download " + name + " " + name + ".out");
        farm.user.run(List.of("qemu-img", "compare", "tiny.raw", name + ".out")).ok();
    }

    @ParameterizedTest
    @Tag("full")
    @ValueSource(strings = {"vmdk", "vdi", "qcow2", "qcow2 -c"})
    void aDiskThatIsCutShortIsRefused(String format) {
        String make = "head -c 3M /dev/urandom | base64 -w 63 | head -c 4M >data; qemu-img convert -O " + format
                + " data whole; head -c 2500000 whole >cut";
        farm.user.run(List.of("sh", "-ec", make)).ok();
        assertThat(refusal("image add cut cut")).contains("cut short");
        drover("image add whole whole");
        drover("image delete whole");
    }

    @Test
    @Tag("full")
    void aDetachThatTheGuestIgnoresWaitsUntilTheVmIsStopped() {
        String vm = drover("vm create --image tiny --cpus 0.25 --memory 16M --data-disk 1M --wait");
        Guests.awaitBoots(farm.api, vm, 1);
        assertThat(refusal("vm disk detach " + vm + " 1 --delete --timeout 45s"))
                .contains("under way");
        drover("vm stop " + vm + " --wait");
        assertThat(farm.outcome(vm).get("state").asText()).isEqualTo("succeeded");
        assertThat(farm.hostOf(vm).disks()).hasSize(1);
    }

    @Test
    @Tag("full")
    void aFirewallOutlastsAChangeOfNetwork() throws IOException {
        drover("firewall create 101 --allow tcp:443");
        drover("template add closed --image tiny --network lan --firewall 101");
        Files.writeString(
                farm.user.scratch.resolve("closed.one"),
                "CPU=0.1\nMEMORY=16\nDISK=[IMAGE=tiny]\nNIC=[NETWORK=old, SECURITY_GROUPS=\"0,101\"]\n");
        for (String source : List.of("--template closed", "closed.one")) {
            String vm = drover("vm create " + source + " --network lan --hold");
            drover("vm nic detach " + vm + " lan");
            drover("vm nic attach " + vm + " lan");
            assertThat(farm.vm(vm).at("/spec/nics/0/firewalls").toString()).isEqualTo("[\"101\"]");
        }
        assertThat(farm.vm(drover("vm create --template closed --no-firewall --hold"))
                        .at("/spec/nics/0/firewalls"))
                .isEmpty();
    }

    @Test
    @Tag("full")
    void aGuestBootsACdUnderUefiAtAKeyFromVncAndItsTpmAndVariablesTravel() throws IOException {
        drover("image add installer " + LinuxGuest.cd());
        String vm =
                drover("vm create --cdrom installer --disk-size 64M --firmware uefi --tpm --cpus 0.25 --memory 256M");
        Site.eventually()
                .until(() -> farm.user.drover("vm", "console-log", vm).out().contains("Test guest"));
        drover("vm migrate " + vm + " --with-disks");
        drover("vm screenshot " + vm + " menu.png");
        assertThat(farm.addUser("eve")
                        .send("GET", "/v1/vms/" + vm + "/screenshot", "")
                        .statusCode())
                .isEqualTo(403);

        // Someone else's VNC client presses Enter.
        farm.user
                .run(List.of(
                        "bash", "-ec", """
                coproc { exec "$1" vm vnc "$2" --port 5901; }
                trap "kill $!" EXIT
                read -r _ _ password <&"${COPROC[0]}"
                timeout 30 perl -MNet::VNC -e '$vnc = Net::VNC->new({hostname => "127.0.0.1", port => 5901, password => shift});
                  $vnc->login; $vnc->send_key_event(0xff0d); $vnc->capture' "$password"
                """, "viewer", System.getProperty("drover.distribution") + "/bin/drover", vm))
                .ok();
        LinuxGuest guest = new LinuxGuest(farm, vm);
        drover("vm screenshot " + vm + " booted.png");
        assertThat(Files.mismatch(farm.user.scratch.resolve("menu.png"), farm.user.scratch.resolve("booted.png")))
                .isNotEqualTo(-1);
        guest.run("test -d /sys/firmware/efi");

        // Defines an index in the TPM's own memory. A second try is answered with "already defined".
        String define =
                "exec 3<>/dev/tpm0; echo 80020000002d0000012a40000001000000094000000900000000000000000e01000001000b0002000200000008 | xxd -r -p >/command; cat /command >&3; dd bs=4096 count=1 <&3 2>/dev/null | xxd -p | cut -c13-20 | head -1";
        assertThat(guest.run(define)).isEqualTo("00000000");
        drover("vm migrate " + vm + " --with-disks");
        assertThat(guest.run(define)).isEqualTo("0000014c");
        drover("vm move " + vm + " --datastore shared");
        drover("vm migrate " + vm);
        assertThat(guest.run(define)).isEqualTo("0000014c");
        drover("vm cdrom eject " + vm);
        guest.run("! head -c 1 /dev/sr0");
        drover("vm cdrom insert " + vm + " installer");
        drover("vm backup " + vm + " --to uefi.backup");
        assertThat(farm.user
                        .run(List.of("python3", "-m", "zipfile", "-l", "uefi.backup"))
                        .ok())
                .contains("tpm.state", "firmware.vars");
        String copy = drover("vm restore uefi.backup --cdrom installer");
        Site.eventually()
                .until(() -> farm.user.drover("vm", "console-log", copy).out().contains("Test guest"));
        farm.api.post("/v1/vms/" + copy + "/console-input", Map.of("base64", "DQ=="));
        assertThat(new LinuxGuest(farm, copy).run(define)).isEqualTo("0000014c");
    }

    @Test
    @Tag("full")
    void aBackupFreezesFileSystemsAndRestoresOnAnotherCluster() throws IOException {
        drover("image add tools " + LinuxGuest.cd());
        LinuxGuest guest = new LinuxGuest(
                farm, drover("vm create --image linux --cdrom tools --data-disk 16M --cpus 0.25 --memory 160M"));
        guest.run(
                "mkdir /cd /data && mount -o ro $(findfs LABEL=TEST_GUEST) /cd && mke2fs /dev/vdb && mount -t ext2 /dev/vdb /data");
        guest.run("/cd/agent/ld-linux* --library-path /cd/agent /cd/agent/qemu-ga -d -t / -f /ga.pid -p /dev/vport*");
        guest.run("echo 0 > /proc/sys/vm/dirty_writeback_centisecs; echo cached > /data/file");
        drover("vm backup " + guest.id + " --to frozen.backup");
        guest.run("echo thawed > /data/file");

        try (Site other = new Site().start()) {
            Path backup = farm.user.scratch.resolve("frozen.backup");
            byte[] bytes = Files.readAllBytes(backup);
            bytes[bytes.length / 2] ^= 1;
            assertThat(other.drover(
                                    "vm",
                                    "restore",
                                    Files.write(other.scratch.resolve("damaged"), bytes)
                                            .toString())
                            .status())
                    .isEqualTo(1);
            assertThat(other.api().list("/v1/images")).isEmpty();

            String vm = other.create("vm", "restore", backup.toString(), "--wait");
            String line = "mkdir /data; mount -t ext2 /dev/vdb /data; echo file:$(cat /data/file)\n";
            Site.eventually()
                    .until(() ->
                            other.api().text("/v1/vms/" + vm + "/console-log").contains("GUEST-READY"));
            other.api()
                    .post(
                            "/v1/vms/" + vm + "/console-input",
                            Map.of("base64", Base64.getEncoder().encodeToString(line.getBytes(UTF_8))));
            Site.eventually()
                    .untilAsserted(() -> assertThat(other.api().text("/v1/vms/" + vm + "/console-log"))
                            .contains("file:cached"));
            other.drover("vm", "delete", vm, "--wait").ok();
            Site.eventually()
                    .untilAsserted(
                            () -> assertThat(other.api().list("/v1/images")).isEmpty());
        }
    }

    @Test
    @Tag("full")
    void disksMoveBetweenDatastoresAndADrainTakesLocalOnesAlong() {
        LinuxGuest guest = new LinuxGuest(farm, farm.create("linux"));
        guest.keepWriting();
        for (String datastore : List.of("shared", "local")) {
            drover("vm move " + guest.id + " --datastore " + datastore);
            Site.eventually().until(() -> farm.vmFiles(farm.shared).isEmpty() == datastore.equals("local"));
        }
        Hypervisor source = farm.hostOf(guest.id);
        String stopped = farm.create("tiny", "rank", "TARGET.Machine == \"" + source.name + "\" ? 1 : 0");
        Guests.awaitBoots(farm.api, stopped, 1);
        drover("vm snapshot create " + stopped + " early");
        assertThat(refusal("vm migrate " + stopped + " --with-disks")).contains("snapshots");
        drover("vm stop " + stopped + " --wait");
        drover("vm move " + stopped + " --datastore shared");
        drover("vm move " + stopped + " --datastore local");

        drover("host drain " + source.name);
        try {
            Site.eventually().untilAsserted(() -> assertThat(source.disks()).isEmpty());
        } finally {
            drover("host resume " + source.name);
        }
        farm.awaitOnlyOn(farm.otherThan(source), guest.id);
        guest.assertNotRebooted();
        guest.assertNoWriteWasLost();
        drover("vm snapshot revert " + stopped + " early");
        drover("vm start " + stopped);
        Guests.awaitBoots(farm.api, stopped, 2);
        farm.awaitOnlyOn(farm.otherThan(source), stopped);
    }

    @Test
    @Tag("full")
    void aVmFromATemplateIsRenamedProtectedAndHandedOver() {
        Api ann = farm.addUser("ann");
        drover("template add small --image tiny --cpus 0.25 --memory 16M");
        String vm = drover("vm create --template small --wait");
        drover("vm set " + vm + " --name kept --protect true --restart always");
        assertThat(refusal("vm delete kept")).contains("protected");
        assertThat(refusal("vm set kept --owner ann")).contains("Stop it first");
        drover("vm stop kept --force --wait");
        drover("vm set kept --owner ann --protect false");
        assertThat(ann.get("/v1/vms/kept").at("/spec/restart").asText()).isEqualTo("always");
        ann.post("/v1/vms/kept/start");
        ann.awaitVm(vm, "running");
    }
}
