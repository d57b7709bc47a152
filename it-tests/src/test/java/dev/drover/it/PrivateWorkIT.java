package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.SharedSite;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What one user makes, another can neither read nor take. */
class PrivateWorkIT {
    private static SharedSite shared;
    private static Site site;
    private static Api admin;
    private static Api ann;
    private static Api bob;

    @BeforeAll
    static void up() throws IOException {
        SharedSite.assumeRoot();
        shared = new SharedSite();
        site = shared.site;
        admin = site.start("--cpus", "4").api();
        ann = shared.api("ann");
        bob = shared.api("bob");
        Guests.addImage(site, "tiny");
    }

    @AfterAll
    static void down() throws IOException {
        if (shared != null) {
            shared.close();
        }
    }

    private static Map<String, Object> vm(String image, Object... fields) {
        Map<String, Object> spec =
                new HashMap<>(Map.of("cpus", 0.25, "memoryBytes", 16 << 20, "disks", List.of(Map.of("image", image))));
        for (int i = 0; i < fields.length; i += 2) {
            spec.put((String) fields[i], fields[i + 1]);
        }
        return spec;
    }

    private static String boot(Api user, String image) {
        String id = user.post("/v1/vms", vm(image)).get("id").asText();
        Guests.awaitBoots(user, id, 1);
        return id;
    }

    private static void delete(Api user, String vm) {
        user.post("/v1/vms/" + vm + "/delete");
        user.awaitVm(vm, "deleted");
    }

    @Test
    void aSavedDiskIsPrivateUntilItIsSharedAndOnesOwnNameWins() {
        String source = boot(ann, "tiny");
        ann.post("/v1/vms/" + source + "/stop");
        ann.awaitVm(source, "stopped");
        long saving = ann.post("/v1/vms/" + source + "/save-disk", Map.of("image", "secret"))
                .at("/operation/number")
                .asLong();
        assertThat(ann.get("/v1/vms/" + source + "/wait?operation=" + saving)
                        .at("/operation/state")
                        .asText())
                .isEqualTo("succeeded");

        assertThat(bob.send("POST", "/v1/vms", Api.write(vm("secret"))).body()).contains("There is no image 'secret'");
        assertThat(bob.column("/v1/images", "name")).containsExactly("tiny");
        assertThat(bob.send("GET", "/v1/images/secret?owner=ann", "").statusCode())
                .isEqualTo(404);
        shared.as("ann", "drover image share secret").ok();
        delete(bob, boot(bob, "secret"));

        bob.send("POST", "/v1/images?name=secret", "x".repeat(512));
        assertThat(bob.get("/v1/images/secret").get("owner").asText()).isEqualTo("bob");
        assertThat(bob.send("POST", "/v1/images/secret/share", "").body()).contains("already named");
        assertThat(admin.column("/v1/images?limit=1", "owner")).containsExactly("ann", "bob", "root");
        assertThat(ann.send("DELETE", "/v1/images/secret", "").statusCode()).isEqualTo(204);
        site.drover("image", "delete", "secret", "--owner", "bob").ok();
        delete(ann, source);
    }

    @Test
    void aGuestsQemuHasNoPrivilegeAndOpensOnlyItsOwnFiles() throws IOException {
        String own = boot(ann, "tiny");
        String others = boot(bob, "tiny");
        long qemu = site.qemus().stream()
                .filter(pid -> Site.commandLine(pid).contains("-" + own + ","))
                .findAny()
                .orElseThrow();
        String status = Site.read(Path.of("/proc/" + qemu + "/status"));
        assertThat(status).containsPattern("CapEff:\\s+0+\n").doesNotContainPattern("Uid:\\s+0\\s");

        Path agent = site.data.resolve("agent");
        List<Path> files;
        try (Stream<Path> all = Files.walk(agent)) {
            files = all.filter(Files::isRegularFile)
                    .filter(file -> !file.startsWith(agent.resolve("vms/" + own)))
                    .toList();
        }
        assertThat(files).contains(agent.resolve("credential"), agent.resolve("vms/" + others + "/disk0.qcow2"));
        List<String> command = new ArrayList<>(List.of(
                "setpriv",
                "--reuid=" + Files.getAttribute(Path.of("/proc/" + qemu), "unix:uid"),
                "--regid=" + Files.getAttribute(Path.of("/proc/" + qemu), "unix:gid"),
                "--clear-groups",
                "sh",
                "-c",
                "for file; do head -c1 \"$file\" >/dev/null 2>&1 && echo \"$file\"; done; true",
                "sh",
                agent.resolve("vms/" + own + "/disk0.qcow2").toString(),
                site.data.resolve("client.json").toString(),
                site.data.resolve("server/admin.token").toString(),
                site.data.resolve("postgres/password").toString()));
        files.forEach(file -> command.add(file.toString()));
        assertThat(site.run(command).ok().lines())
                .containsExactly(agent.resolve("vms/" + own + "/disk0.qcow2").toString());
        delete(ann, own);
        delete(bob, others);
    }

    @Test
    void aJobHasItsSubmittersUmask() {
        assertThat(shared.as(
                                "ann",
                                "umask 027 && drover job submit --wait --stdout out -- sh -c umask && echo umask | qsub -o pbs >/dev/null")
                        .status())
                .isZero();
        eventually()
                .untilAsserted(
                        () -> assertThat(shared.home("ann").resolve("pbs")).hasContent("0027"));
        assertThat(shared.as("bob", "cat ../ann/out").err()).contains("Permission denied");
        String job = ann.submit("umask");
        ann.awaitJob(job, "succeeded");
        assertThat(ann.text("/v1/jobs/" + job + "/logs")).isEqualTo("0077\n");
    }

    @Test
    void aNameMeansOnesOwnWork() {
        bob.submit("true", "name", "build");
        assertThat(shared.as("ann", "drover job submit --after-ok build -- true")
                        .err())
                .contains("A name means your own work");
        assertThat(admin.send("POST", "/v1/jobs/build/cancel", "").statusCode()).isEqualTo(404);

        bob.post("/v1/vms", vm("tiny", "name", "web", "held", true));
        assertThat(shared.as("ann", "drover vm create --image tiny --name web --hold")
                        .err())
                .isEmpty();
        assertThat(shared.as("ann", "drover vm create --image tiny --name web --hold")
                        .err())
                .contains("2 VMs named web");
    }

    @Test
    void leasesAndNetworksAreForTheirUsers() throws IOException {
        site.drover(
                        "lockspace",
                        "create",
                        "san",
                        Files.createFile(site.scratch.resolve("leases")).toString())
                .ok();
        site.drover("lease", "create", "san/db").ok();
        String taking = Api.write(
                Map.of("command", List.of("true"), "held", true, "leases", List.of(Map.of("lease", "san/db"))));
        assertThat(ann.send("POST", "/v1/jobs", taking).statusCode()).isEqualTo(403);
        site.drover("lease", "set", "san/db", "--users", "ann").ok();
        String job =
                Api.parse(ann.send("POST", "/v1/jobs", taking).body()).get("id").asText();
        assertThat(bob.send("POST", "/v1/jobs", taking).body()).contains("bob is not a user of the lease san/db");
        assertThat(site.drover("lease", "delete", "san/db").err()).contains("named by job " + job);
        ann.post("/v1/jobs/" + job + "/cancel");
        site.drover("lease", "delete", "san/db").ok();
        site.drover("lockspace", "delete", "san").ok();

        site.drover("network", "create", "lab", "--bridge", "br0", "--range", "10.9.0.1-10.9.0.1", "--users", "ann")
                .ok();
        Map<String, Object> onIt = vm("tiny", "held", true, "nics", List.of(Map.of("network", "lab")));
        assertThat(bob.send("POST", "/v1/vms", Api.write(onIt)).body()).contains("bob is not a user of the network");
        String router = ann.post("/v1/vms", onIt).get("id").asText();
        assertThat(ann.send("POST", "/v1/vms/" + router + "/alter", "{\"router\":true}")
                        .statusCode())
                .isEqualTo(403);
    }
}
