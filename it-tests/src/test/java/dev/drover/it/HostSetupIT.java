package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What production machines do to an agent and to the CLI. {@code it-tests/real-host} has what needs a whole machine. */
class HostSetupIT {
    private static final String LAUNCHER = System.getProperty("drover.distribution") + "/bin/drover";

    @Test
    @Tag("full")
    void aHostThatLacksAMountIsSetAsideAndNoJobIsLost() throws Exception {
        assumeTrue(Site.ROOT, "Hiding a directory from one agent needs root");
        try (Servers servers = new Servers()) {
            servers.start(1, 1);
            Api api = servers.all.get(0).api();
            Path projects = servers.client.scratch.resolve("projects");
            String workDir = Files.createDirectories(projects.resolve("ann")).toString();
            Servers.Host bare = servers.addHost("--libvirt", "off");
            bare.site.behind(List.of(
                    "unshare",
                    "--mount",
                    "sh",
                    "-c",
                    "mount -t tmpfs none \"$0\" && exec \"$@\"",
                    projects.toString()));
            bare.start();
            servers.awaitHostsUp();

            String typos = api.submit("true", "workDir", projects + "/anne", "array", Map.of("indices", "1-12"));
            assertThat(api.awaitJob(typos, "failed").at("/counts/failed").asInt())
                    .isEqualTo(12);
            assertThat(api.get("/v1/jobs/" + typos + ".1").get("reason").asText())
                    .contains("cannot enter the working directory");
            assertThat(api.column("/v1/hosts", "reason")).containsOnly("");

            String jobs = api.submit("true", "workDir", workDir, "array", Map.of("indices", "1-200"));
            assertThat(api.awaitJob(jobs, "succeeded").at("/counts/succeeded").asInt())
                    .isEqualTo(200);
            assertThat(api.get("/v1/hosts/h2").get("reason").asText())
                    .contains("given no jobs of root", "mount is missing");
            assertThat(servers.client.drover("doctor", "h2").out())
                    .contains("given no jobs of root", "drover host resume h2");
        }
    }

    @Test
    @Tag("full")
    void aHostTakesNoWorkWhileItsHealthCheckFailsAndStaysConnected() throws Exception {
        try (Servers servers = new Servers()) {
            servers.start(1, 0);
            Api api = servers.all.get(0).api();
            Path fault = servers.client.scratch.resolve("fault");
            servers.addHost("--libvirt", "off", "--health-command", "! cat " + fault, "--health-interval", "1s")
                    .start();
            api.awaitJob(api.submit("true"), "succeeded");

            Files.writeString(fault, "no scratch disk\n");
            eventually()
                    .until(() -> api.get("/v1/hosts/h1").path("reason").asText().contains("no scratch disk"));
            String job = api.submit("true");
            eventually()
                    .until(() -> servers.client.drover("job", "why", job).ok().contains("set aside"));

            Files.delete(fault);
            api.awaitJob(job, "succeeded");
            assertThat(api.get("/v1/hosts/h1").get("reconnects").asInt()).isZero();
            assertThat(api.column("/v1/hosts/h1/events", "type"))
                    .contains("factsChanged")
                    .doesNotContain("stateChanged");
        }
    }

    @Test
    void aJobHasItsSubmittersLimitsAndLockedScratchAlsoAfterJavaIsUpdated() throws Exception {
        try (Site site = new Site()) {
            Path java = site.scratch.resolve("java");
            // The JVM finds its home by the real paths of these three.
            site.run(List.of(
                            "sh",
                            "-ec",
                            "cp -rs \"$0\" java; for f in bin/java lib/libjli.so lib/server/libjvm.so; do cp --remove-destination \"$0/$f\" java/$f; done",
                            System.getProperty("java.home")))
                    .ok();
            site.environment.put("JAVA_HOME", java.toString());
            site.start("--libvirt", "off");
            site.run(List.of(
                            "sh",
                            "-ec",
                            "cp java/bin/java new; mv new java/bin/java; ln -sf /bin/false java/lib/jspawnhelper"))
                    .ok();

            // Later commands get a whole Java, as they would after a real update.
            site.environment.put("JAVA_HOME", System.getProperty("java.home"));

            String script =
                    "ulimit -s; ulimit -l; ulimit -n; while flock -n $TMPDIR true; do sleep 0.1; done; dirname $TMPDIR";
            String job = site.run(List.of(
                            "bash",
                            "-c",
                            "ulimit -Ss 12345 -Sl 48 -Sn 321; exec \"$@\"",
                            "-",
                            LAUNCHER,
                            "job",
                            "submit",
                            "--wait",
                            "--walltime",
                            "1m",
                            "--stdout",
                            "out",
                            "--",
                            "bash",
                            "-c",
                            script))
                    .ok()
                    .strip();
            assertThat(site.drover("job", "logs", job).ok()).isEqualTo("12345\n48\n321\n/var/tmp\n");
            eventually()
                    .untilAsserted(() ->
                            assertThat(site.drover("doctor", "local").out()).contains("Java has been updated"));
            assertThat(site.drover("host", "show", "local", "-o", "json").ok())
                    .as("a new finding costs no connection")
                    .containsPattern("\"reconnects\" ?: ?0\\b");
        }
    }

    @Test
    void aServersNameMustLeadOtherMachinesToIt() throws Exception {
        assumeTrue(Site.ROOT, "Giving a server its own /etc/hosts needs root");
        try (Lan lan = new Lan();
                Site site = new Site()) {
            Lan.Machine machine = lan.add();
            Files.writeString(site.scratch.resolve("hosts"), "127.0.0.1 localhost\n127.0.1.1 one.test\n");
            site.behind(Stream.concat(
                            machine.enter().stream(),
                            Stream.of(
                                    "unshare",
                                    "--mount",
                                    "sh",
                                    "-c",
                                    "mount --bind hosts /etc/hosts && exec \"$@\"",
                                    "sh"))
                    .toList());
            for (String flag : List.of("--fence-command", "--wake-command")) {
                assertThat(site.local("server", flag, " ").err()).contains(flag + " is blank");
            }
            Result refused = site.local("server", "--address", "one.test");
            assertThat(refused.status()).isEqualTo(1);
            assertThat(refused.err()).contains("resolves to 127.0.1.1", "--bind 0.0.0.0");

            site.spawn("server", List.of("--address", "one.test", "--bind", "0.0.0.0", "--cluster-port", "7421"));
            eventually()
                    .untilAsserted(() -> lan.desk
                            .run(
                                    "socat",
                                    "-u",
                                    "/dev/null",
                                    "OPENSSL:%s:7420,commonname=one.test,cafile='%s'"
                                            .formatted(machine.address, site.data.resolve("server/ca.pem")))
                            .ok());
            lan.desk
                    .run("socat", "-u", "/dev/null", "TCP:" + machine.address + ":7421")
                    .ok();
        }
    }

    @Test
    void aCommandInADeletedDirectorySaysSo() throws Exception {
        try (Site site = new Site()) {
            Result run = site.run(
                    List.of("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; exec \"$0\" --version", LAUNCHER));
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.err())
                    .contains("The current directory has been deleted")
                    .doesNotContain("java");
        }
    }

    @Test
    void hostsThatShareAHomeShareAnArchiveOfClassesAndEvictNone() throws Exception {
        try (Site site = new Site()) {
            Path cache = site.scratch.resolve(".cache/drover");
            for (String host : List.of("one", "two")) {
                site.environment.put("HOSTNAME", host);
                site.drover("--version").ok();
            }
            assertThat(cache.toFile().list())
                    .filteredOn(name -> name.endsWith(".jsa"))
                    .hasSize(1);

            site.run(List.of(
                            "sh",
                            "-ec",
                            "cd \"$0\"; rm *.jsa; for n in $(seq 16); do touch cli-$n-$n.jsa; done",
                            cache.toString()))
                    .ok();
            String[] full = cache.toFile().list();
            site.drover("--version").ok();
            assertThat(cache.toFile().list()).containsExactlyInAnyOrder(full);
        }
    }

    @Test
    @Tag("full")
    void tenVmsAreClonedAtOnceOnAFuseFileSystem() throws Exception {
        assumeTrue(Site.ROOT, "A FUSE mount that guests' accounts can enter needs root");
        try (Site site = new Site()) {
            Path mount = Files.createDirectory(site.scratch.resolve("fuse"));
            // The mount is in a namespace of its own, so it goes with the last process there.
            Process fuse = new ProcessBuilder(
                            "unshare",
                            "--mount",
                            "bindfs",
                            "-f",
                            "--multithreaded",
                            Files.createDirectory(site.scratch.resolve("behind"))
                                    .toString(),
                            mount.toString())
                    .start();
            try {
                eventually()
                        .until(() -> Site.read(Path.of("/proc/" + fuse.pid() + "/mounts"))
                                .contains(mount + " fuse"));
                site.behind(List.of("nsenter", "--mount", "--target", "" + fuse.pid()))
                        .start("--datastore", "fuse=" + mount);
                Guests.addImage(site, "base");
                List<String> vms = site.drover(
                                "vm",
                                "create",
                                "--image",
                                "base",
                                "--count",
                                "10",
                                "--cpus",
                                "0.1",
                                "--memory",
                                "16M",
                                "--datastore",
                                "fuse",
                                "--data-disk",
                                "1M")
                        .ok()
                        .lines()
                        .toList();
                assertThat(vms).hasSize(10).allSatisfy(vm -> Guests.awaitBoots(site, vm, 1));
                site.drover("vm", "snapshot", "create", vms.get(0), "first").ok();
                Guests.delete(site, vms);
                assertThat(site.run(List.of("find", mount.toString(), "-name", "*.qcow2"))
                                .ok())
                        .isEmpty();
            } finally {
                site.local("down");
                site.behind(List.of());
                fuse.destroy();
            }
        }
    }
}
