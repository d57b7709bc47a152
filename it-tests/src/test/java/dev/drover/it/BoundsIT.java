package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.SharedSite;
import dev.drover.it.rig.Site;
import dev.drover.it.rig.SmallDisk;
import dev.drover.protocol.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Whatever bob wastes, ann's work goes on. */
class BoundsIT {
    private static final long GIB = 1L << 30;

    private static final int CONNECTIONS = 120;
    private static final String FILL_SCRATCH = "cat /dev/zero > $TMPDIR/all; sleep 100";

    private static SmallDisk store;
    private static SmallDisk scratch;
    private static SharedSite shared;
    private static Site site;
    private static Api admin;
    private static Api ann;
    private static Api bob;

    @BeforeAll
    static void up() throws IOException {
        SharedSite.assumeRoot();
        store = new SmallDisk("1G");
        scratch = new SmallDisk("200M");
        shared = new SharedSite();
        site = shared.site;
        site.environment.put("DROVER_JAVA_OPTS", "-Ddrover.http.max-connections=" + CONNECTIONS);
        Files.setAttribute(scratch.path, "unix:mode", 01777);
        admin = site.start(
                        "--cpus",
                        "8",
                        "--memory",
                        "700M",
                        "--datastore",
                        "small=" + store.path,
                        "--tmp-dir",
                        scratch.path.toString())
                .api();
        ann = shared.api("ann");
        bob = shared.api("bob");
        Guests.addImage(site, "tiny");
        admin.post(
                "/v1/networks", Map.of("name", "open", "bridge", "br0", "firstIp", "10.9.0.1", "lastIp", "10.9.0.4"));
    }

    @AfterAll
    static void down() throws IOException {
        if (shared != null) {
            Assertions.assertAll(shared::close, store::close, scratch::close);
        }
    }

    @AfterEach
    void endAllWork() {
        admin.send("PUT", "/v1/quotas/bob", "{}");
        admin.column("/v1/jobs?state=queued,held,starting,running", "id")
                .forEach(job -> admin.send("POST", "/v1/jobs/" + job + "/cancel", ""));
        admin.column("/v1/vms", "id").forEach(vm -> {
            admin.post("/v1/vms/" + vm + "/delete");
            admin.awaitVm(vm, "deleted");
        });
        bob.list("/v1/images").stream()
                .filter(image -> image.get("owner").asText().equals("bob"))
                .forEach(image ->
                        bob.send("DELETE", "/v1/images/" + image.get("name").asText(), ""));
        site.awaitEverySlotFree();
    }

    private static HttpResponse<String> create(Api user, long diskBytes, Object... fields) {
        Map<String, Object> spec = new HashMap<>(Map.of(
                "cpus",
                0.5,
                "memoryBytes",
                16 << 20,
                "disks",
                List.of(Map.of("image", "tiny", "sizeBytes", diskBytes))));
        for (int i = 0; i < fields.length; i += 2) {
            spec.put((String) fields[i], fields[i + 1]);
        }
        return user.send("POST", "/v1/vms", Api.write(spec));
    }

    private static String id(HttpResponse<String> created) {
        assertThat(created.statusCode()).as(created.body()).isEqualTo(201);
        return Api.parse(created.body()).get("id").asText();
    }

    private static HttpResponse<String> takeAddress(Api user) {
        return create(user, 1 << 20, "held", true, "nics", List.of(Map.of("network", "open")));
    }

    private static HttpResponse<String> upload(Api user, String input) {
        return user.send("PUT", "/v1/inputs/" + Secrets.hash(input), input);
    }

    private static String anyAnswer(List<Socket> requests) throws IOException {
        StringBuilder answers = new StringBuilder();
        for (Socket request : requests) {
            InputStream in = request.getInputStream();
            answers.append(new String(in.readNBytes(in.available()), UTF_8));
        }
        return answers.toString();
    }

    private static void untilRefused(IntFunction<HttpResponse<String>> request) {
        assertThat(IntStream.range(0, 300)
                        .mapToObj(request)
                        .filter(answer -> answer.statusCode() >= 400)
                        .findFirst())
                .hasValueSatisfying(refusal -> assertThat(refusal.body()).contains("bob may have at most"));
    }

    private static String eat(int mebibytes, String then) {
        return "exec python3 -c \"import time; held = b'x' * (" + mebibytes + " << 20); print('ate', flush=True); "
                + then + "\"";
    }

    private static String expansion(String system, String path) {
        return bob.submit(
                "true",
                "name",
                "n".repeat(250),
                "stdout",
                path,
                "env",
                Map.of("V", "v".repeat(60_000)),
                "origin",
                Map.of("system", system, "dir", "/tmp", "host", "login"));
    }

    /** The directory, by a process's list of its cgroups. */
    private static String cgroup(String list, String controller) {
        Matcher legacy =
                Pattern.compile("(?m)^\\d+:" + controller + "(?:,\\w+)?:(.*)").matcher(list);
        return "/sys/fs/cgroup"
                + (legacy.find()
                        ? "/" + controller + legacy.group(1)
                        : list.replaceFirst("(?s).*?0::([^\\n]*).*", "$1"));
    }

    /** Of 4 CPUs free, each would need 5, and each is of another shape. */
    private static void blockTheQueue() {
        bob.awaitJob(bob.submit("sleep 600", "cpus", 4, "walltimeSeconds", 7200), "running");
        IntStream.range(0, 210).forEach(i -> bob.submit("true", "cpus", 5, "walltimeSeconds", 7200 + i));
    }

    @Test
    void aPathThatExpandsWithoutEndFailsItsOwnJob() {
        long agent = site.pid("agent");
        for (String job : List.of(
                expansion("torque", "$V".repeat(5000)),
                expansion("slurm", "%x".repeat(400_000)),
                expansion("slurm", "%99999999999j/none"))) {
            assertThat(bob.awaitJob(job, "failed").get("reason").asText()).hasSizeLessThan(2000);
        }
        assertThat(site.isRunning("agent") ? site.pid("agent") : 0).isEqualTo(agent);
    }

    @Test
    @Tag("full")
    void aLongLogKeepsItsStartAndItsEndAndSaysSo() {
        String job = bob.submit("echo first; yes | head -c 200000000; echo last >> /dev/stdout");
        bob.awaitJob(job, "succeeded");
        assertThat(Long.parseLong(site.run(List.of(
                                "du",
                                "-m",
                                site.data
                                        .resolve("agent/jobs/logs/" + job + "-1.log")
                                        .toString()))
                        .ok()
                        .split("\t", -1)[0]))
                .isBetween(64L, 66L);
        String log = bob.text("/v1/jobs/" + job + "/logs");
        assertThat(shared.as("bob", "drover job logs -f " + job + " | wc -c")
                        .ok()
                        .strip())
                .isEqualTo(Integer.toString(log.length()));
        assertThat(log.replace("y\n", ""))
                .matches("first\n\n\\[drover: 12\\d.* MiB of output was dropped here]\nlast\n");
    }

    @Test
    void aLongSerialLogLosesOnlyItsMiddle() throws IOException {
        String vm = id(create(bob, 1 << 20));
        Guests.awaitBoots(bob, vm, 1);
        // As its QEMU would, in some minutes.
        Files.writeString(
                site.data.resolve("agent/vms/" + vm + "/console.log"),
                "y".repeat(20 << 20) + "last",
                StandardOpenOption.APPEND);
        eventually()
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> bob.text("/v1/vms/" + vm + "/console-log")
                        .replace("y", "")
                        .equals(Guests.MARKER + "\n\n[drover: 12 MiB of output was dropped here]\nlast"));
    }

    @Test
    void aJobThatNamesNoMemoryKeepsToItsQuotaAndIsKilledBeforeOneThatReserved() throws IOException {
        assumeTrue(
                !admin.get("/v1/hosts/local").get("notEnforced").toString().contains("memory"),
                "This host cannot limit memory.");
        String reserved = ann.submit("cat /proc/self/cgroup; " + eat(550, "time.sleep(600)"), "memoryBytes", 600 << 20);
        eventually().until(() -> ann.text("/v1/jobs/" + reserved + "/logs").contains("ate"));
        // A limit on all the agent's jobs together stands for a machine that runs out.
        String own = cgroup(ann.text("/v1/jobs/" + reserved + "/logs"), "memory");
        Path all = Path.of(own)
                .resolveSibling(own.startsWith("/sys/fs/cgroup/memory/") ? "memory.limit_in_bytes" : "memory.max");
        Files.writeString(all, Long.toString(900 << 20));
        assertThat(bob.awaitJob(bob.submit(eat(500, "")), "failed")
                        .get("reason")
                        .asText())
                .contains("out of memory");
        assertThat(ann.get("/v1/jobs/" + reserved).get("state").asText()).isEqualTo("running");

        admin.post("/v1/quotas/bob/alter", Map.of("memoryBytes", 64 << 20));
        assertThat(bob.awaitJob(bob.submit(eat(200, "")), "failed")
                        .get("reason")
                        .asText())
                .contains("out of memory: limit 64 MiB");
    }

    @Test
    void theJobThatFillsTheScratchDiskIsEndedAndNoOther() {
        String modest = ann.submit(
                "head -c 20M /dev/zero > $TMPDIR/kept; until [ -e done ]; do sleep 0.2; done; seq 9999 > $TMPDIR/more");
        ann.awaitJob(modest, "running");

        assertThat(bob.awaitJob(bob.submit(FILL_SCRATCH), "failed")
                        .get("reason")
                        .asText())
                .contains("out of scratch space");

        shared.as("ann", "touch done").ok();
        ann.awaitJob(modest, "succeeded");
    }

    @Test
    void whatAJobLeavesInSharedMemoryGoesWithIt() {
        Path left = Path.of("/dev/shm").resolve(site.scratch.getFileName());

        bob.awaitJob(bob.submit("echo x > " + left + " && test -s " + left), "succeeded");

        assertThat(left.toFile().delete()).as("it was left").isFalse();
    }

    @Test
    void aVmWeighsWhatTheLedgerGivesItAndIsChargedForItsQemu() throws IOException {
        assumeTrue(
                !admin.get("/v1/hosts/local").get("notEnforced").toString().contains("CPU"),
                "This host cannot weigh CPUs.");
        Guests.awaitBoots(bob, id(create(bob, 1 << 20, "cpus", 0.001, "vcpus", 16)), 1);
        String job = ann.submit("cat /proc/self/cgroup");
        ann.awaitJob(job, "succeeded");
        Path ofJob = Path.of(cgroup(ann.text("/v1/jobs/" + job + "/logs"), "cpu"));
        Path ofVm = Path.of(cgroup(Site.read(Path.of("/proc/" + site.qemus().get(0) + "/cgroup")), "cpu"));
        assertThat(ofVm).hasParentRaw(ofJob.getParent());
        assertThat(Site.read(ofVm.resolve(Files.exists(ofVm.resolve("cpu.weight")) ? "cpu.weight" : "cpu.shares"))
                        .strip())
                .isIn("1", "2");
        eventually()
                .until(() -> admin.get("/v1/hosts/local")
                                .at("/allocated/memoryBytes")
                                .asLong()
                        == (16 + 128) << 20);
    }

    @Test
    void disksAreCountedInQuotasInPlacementAndInTheirDatastores() {
        assertThat(create(bob, 1L << 50).body()).contains("bob may have at most 4 TiB of VMs' disks");
        assertThat(admin.get("/v1/vms/" + id(create(admin, 1L << 50)))
                        .get("reason")
                        .asText())
                .contains("lacks room for");

        eventually().until(() -> admin.column("/v1/datastores", "sizeBytes").contains(Long.toString(GIB)));
        String stopped = id(create(bob, GIB, "datastore", "small", "held", true));
        id(create(ann, GIB / 2, "datastore", "small", "held", true));
        assertThat(create(bob, 1 << 20, "datastore", "small").body())
                .contains("bob may have at most 1 GiB of disks in the datastore small");
        admin.post("/v1/quotas/bob/alter", Map.of("diskBytes", 100 * GIB));
        assertThat(create(bob, GIB, "datastore", "small").body())
                .contains("could then grow to 2.5 GiB, and it takes 2 GiB");
        assertThat(bob.send("POST", "/v1/vms/" + stopped + "/resize", Api.write(Map.of("diskSizeBytes", 2 * GIB)))
                        .body())
                .contains("it takes 2 GiB");

        String local = id(create(ann, 3 * GIB));
        Guests.awaitBoots(ann, local, 1);
        ann.post("/v1/vms/" + local + "/stop");
        ann.awaitVm(local, "stopped");
        site.awaitEverySlotFree();
        eventually()
                .untilAsserted(() -> assertThat(site.drover("datastore", "list").ok())
                        .containsPattern("local +local .* 3 ?Gi?B? ")
                        .containsPattern("small .* 1 ?Gi?B? .* 1.5 ?Gi?B? +2 ?G"));
    }

    @Test
    void eachUserHasABudgetOfAddressesImagesAndUnfinishedWork() {
        site.drover("quota", "set", "bob", "--vms", "0").ok();
        assertThat(takeAddress(bob).body()).contains("0 VMs, and so no addresses");
        site.drover("quota", "set", "bob", "--images", "1000B", "--unfinished", "3")
                .ok();
        assertThat(bob.send("POST", "/v1/images?name=one", "x".repeat(600)).statusCode())
                .isEqualTo(201);
        assertThat(bob.send("POST", "/v1/images?name=two", "y".repeat(600)).body())
                .contains("of images");
        IntStream.range(0, 3).forEach(i -> bob.submit("true", "held", true));
        assertThat(bob.send("POST", "/v1/jobs", "{\"command\":[\"true\"]}").body())
                .contains("3 unfinished jobs and VMs");

        id(takeAddress(ann));
        id(takeAddress(ann));
        assertThat(takeAddress(ann).body()).contains("ann may have at most 2 addresses of the network 'open'");
    }

    @Test
    void oneUsersBlockedJobsKeepNobodyElseOffIdleCpus() {
        // The user who has had the least goes first, and that must be bob.
        site.drover("quota", "set", "bob", "--share", "1000000").ok();
        ann.awaitJob(ann.submit("sleep 1"), "succeeded");
        blockTheQueue();
        admin.post("/v1/scheduler/pause");
        String job = ann.submit("true", "walltimeSeconds", 60);
        admin.post("/v1/scheduler/resume");
        ann.awaitJob(job, "succeeded");
    }

    @Test
    @Tag("full")
    void everyWasteAtOnceLeavesAnothersJobsVmAndReadsGoing() throws IOException {
        String vm = id(create(ann, 1 << 20));
        Guests.awaitBoots(ann, vm, 1);
        String steady =
                ann.submit("until [ -e enough ]; do sleep 0.2; done; echo whole", "memoryBytes", 32 << 20, "cpus", 0.5);
        ann.awaitJob(steady, "running");

        String flood = bob.submit("yes", "cpus", 0.1);
        bob.submit(eat(500, ""), "cpus", 0.1);
        expansion("torque", "$V".repeat(5000));
        Guests.awaitBoots(bob, id(create(bob, 1 << 20, "cpus", 0.001, "vcpus", 16)), 1);
        create(bob, 1L << 50);
        IntStream.range(0, 4).forEach(i -> takeAddress(bob));
        String filler = bob.submit(FILL_SCRATCH, "cpus", 0.1);
        blockTheQueue();
        // The default budgets would take too long to reach.
        site.drover("quota", "set", "bob", "--images", "1M", "--unfinished", "300")
                .ok();
        untilRefused(i -> bob.send(
                "POST", "/v1/images?name=waste" + i, Integer.toString(i).repeat(100_000)));
        untilRefused(i -> bob.send("POST", "/v1/jobs", "{\"command\":[\"true\"],\"held\":true}"));
        List<Socket> waits = new ArrayList<>();
        try {
            // An upload takes its share of the budget as it begins.
            for (int i = 0; i < 33; i++) {
                waits.add(bob.begin("PUT /v1/inputs/" + Secrets.hash("input" + i), "Content-Length: " + GIB + "\r\n"));
            }
            eventually().until(() -> anyAnswer(waits).contains("would take over"));
            for (int i = 0; i < CONNECTIONS / 2; i++) {
                waits.add(bob.begin("GET /v1/jobs/" + flood + "/wait?timeoutSeconds=300", ""));
            }
            eventually()
                    .until(() -> bob.send("GET", "/v1/jobs/" + flood + "/wait?timeoutSeconds=0", "")
                                    .statusCode()
                            == 429);

            admin.awaitJob(filler, "failed");
            assertThat(upload(ann, "a".repeat(100_000)).statusCode()).isBetween(200, 204);
            assertThat(ann.send("POST", "/v1/images?name=own", "a".repeat(100_000))
                            .statusCode())
                    .isEqualTo(201);
            String brief = ann.submit("echo hello", "walltimeSeconds", 60, "memoryBytes", 32 << 20);
            ann.awaitJob(brief, "succeeded");
            assertThat(ann.text("/v1/jobs/" + brief + "/logs?follow=true")).isEqualTo("hello\n");
            id(takeAddress(ann));
            shared.as("ann", "touch enough && drover job wait " + steady + " && drover job list")
                    .ok();
            assertThat(ann.text("/v1/jobs/" + steady + "/logs")).isEqualTo("whole\n");
            Guests.awaitBoots(ann, vm, 1);
        } finally {
            for (Socket socket : waits) {
                socket.close();
            }
        }
    }
}
