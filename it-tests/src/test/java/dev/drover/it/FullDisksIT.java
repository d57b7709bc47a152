package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.LinuxGuest;
import dev.drover.it.rig.SharedSite;
import dev.drover.it.rig.Site;
import dev.drover.it.rig.SmallDisk;
import dev.drover.protocol.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A disk fills up, and no result is wrong for it. */
@Tag("full")
class FullDisksIT {
    private static Path fill(Site site, Path directory, long leftBytes) {
        Path filler = directory.resolve("filler");
        site.run(List.of(
                        "fallocate",
                        "--length",
                        Long.toString(directory.toFile().getUsableSpace() - leftBytes),
                        filler.toString()))
                .ok();
        return filler;
    }

    @Test
    void endlessOutputLeavesRoomAndAnAgentRestartsOnAFullDisk() throws IOException {
        SharedSite.assumeRoot();
        try (SmallDisk disk = new SmallDisk("300M");
                SharedSite shared = new SharedSite()) {
            Site site = shared.site;
            Files.createDirectories(site.data);
            Files.createSymbolicLink(site.data.resolve("agent"), Files.createDirectory(disk.path.resolve("agent")));
            site.start("--cpus", "8", "--libvirt", "off");
            Api ann = shared.api("ann");
            Api bob = shared.api("bob");
            eventually().until(() -> Files.exists(disk.path.resolve("agent/reserve")));

            List<String> floods = IntStream.range(0, 6)
                    .mapToObj(i -> bob.submit("yes | head -c 100000000; touch flooded" + i + "; sleep 600"))
                    .toList();
            eventually()
                    .until(() -> IntStream.range(0, 6)
                            .allMatch(i -> Files.exists(shared.home("bob").resolve("flooded" + i))));
            String job = ann.submit("echo hello");
            ann.awaitJob(job, "succeeded");
            assertThat(ann.text("/v1/jobs/" + job + "/logs")).isEqualTo("hello\n");

            String unheard = ann.submit("until [ -e go ]; do sleep 0.2; done; seq 10000; touch said");
            ann.awaitJob(unheard, "running");
            site.kill("agent");
            Path filler = fill(site, disk.path, 0);
            shared.as("ann", "touch go").ok();
            eventually().until(() -> Files.exists(shared.home("ann").resolve("said")));
            site.local("up").ok();
            assertThat(ann.awaitJob(unheard, "failed").get("reason").asText()).contains("output could not be kept");
            Files.delete(filler);
            assertThat(bob.column("/v1/jobs?state=running", "id")).isEqualTo(floods);
        }
    }

    @Test
    void theDatabaseKeepsAFloorOfFreeSpace() throws IOException {
        SharedSite.assumeRoot();
        try (SmallDisk disk = new SmallDisk("1G");
                SharedSite shared = new SharedSite(Files.createDirectory(disk.path.resolve("site")))) {
            shared.site.start("--libvirt", "off");
            Api bob = shared.api("bob");
            Path filler = fill(shared.site, disk.path, 200 << 20);
            assertThat(bob.send("PUT", "/v1/inputs/" + Secrets.hash("x"), "x").body())
                    .contains("nearly full");
            bob.awaitJob(bob.submit("true"), "succeeded");
            Files.delete(filler);
            fill(shared.site, disk.path, 100 << 20);
            assertThat(bob.send("POST", "/v1/jobs", "{\"command\":[\"true\"]}").body())
                    .contains("nearly full");
            assertThat(bob.list("/v1/jobs")).hasSize(1);
        }
    }

    @Test
    void aGuestOnAFullDatastoreIsPausedAndGoesOnOnceThereIsRoom() throws IOException, InterruptedException {
        Farm.assumeRoot();
        try (SmallDisk disk = new SmallDisk("400M");
                Farm farm = new Farm(1, "--datastore", "small=" + disk.path)) {
            LinuxGuest guest = new LinuxGuest(
                    farm,
                    farm.create(
                            farm.addUser("ann"),
                            "linux",
                            "datastore",
                            "small",
                            "disks",
                            List.of(Map.of("image", "linux"), Map.of("sizeBytes", 64 << 20))));
            // Bob's disk takes the room, as it would if his guest wrote all over it.
            String bobs = farm.create(farm.addUser("bob"), "tiny", "datastore", "small");
            farm.api.awaitVm(bobs, "running");
            fill(
                    farm.user,
                    farm.vmFiles(disk.path).stream()
                            .map(Path::of)
                            .filter(file -> file.endsWith("vms/" + bobs))
                            .findAny()
                            .orElseThrow(),
                    1 << 20);
            int writing =
                    guest.type("dd if=/dev/urandom of=/data bs=1M count=4 && dd if=/data of=/dev/vdb bs=1M conv=fsync");
            assertThat(farm.api.awaitVm(guest.id, "suspended").get("reason").asText())
                    .contains("its datastore is full");

            farm.act(bobs, "delete");
            assertThat(farm.api.awaitVm(guest.id, "running").has("reason")).isFalse();
            guest.answerTo(writing);
            guest.run("echo 3 > /proc/sys/vm/drop_caches; dd if=/dev/vdb bs=1M count=4 2>/dev/null | cmp - /data");
        }
    }
}
