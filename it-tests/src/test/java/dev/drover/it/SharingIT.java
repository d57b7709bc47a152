package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A site's ordinary week, by its commands. */
class SharingIT {
    private static Servers servers;
    private static Api api;
    private static String owner;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        servers = new Servers();
        servers.start(1, 0);
        servers.addHost(
                        "--libvirt",
                        "off",
                        "--resource",
                        "fpga=1",
                        "--resource",
                        "gpu:a100=1",
                        "--resource",
                        "gpu:t4=1")
                .start();
        servers.addHost("--libvirt", "off").start();
        servers.awaitHostsUp();
        api = servers.all.get(0).api();
        owner = api.get("/v1/whoami").get("name").asText();
        if (Site.ROOT) {
            drover("user add root --role admin --allow-root --hosts h1,h2");
        }
        drover("account create site --default-for " + owner);
    }

    @AfterAll
    static void down() {
        servers.close();
    }

    /** The words after the line may have blanks. */
    private static Result attempt(String line, String... more) {
        return servers.client.drover(
                Stream.concat(Stream.of(line.split(" ", -1)), Stream.of(more)).toArray(String[]::new));
    }

    private static String drover(String line, String... more) {
        return attempt(line, more).ok().strip();
    }

    private static String reason(String job) {
        return api.get("/v1/jobs/" + job).path("reason").asText();
    }

    @Test
    void aLicenceAReservationAndASpentBudgetHoldThroughAKill(@TempDir Path work) throws IOException {
        drover("account create poor --parent site --budget 2s --members " + owner);
        drover("account create course --members " + owner);
        drover("resource create solver --count 3");
        api.awaitJob(api.submit("sleep 2.5", "account", "poor"), "succeeded");
        String unpaid = api.submit("true", "account", "poor");

        drover("reservation create class --start now --duration 1h --repeat weekly --accounts course --cpus "
                + (Servers.CPUS_A_HOST + 1));
        String outsider = api.submit("true", "cpus", Servers.CPUS_A_HOST, "walltimeSeconds", 60);
        String array = drover(
                "job submit --array 1-9 --account course --resource solver=1 --workdir " + work + " -- sh -c",
                "echo +$DROVER_HOST >>log; until [ -e go ]; do sleep .1; done; sleep .3; echo - >>log");
        eventually()
                .until(() -> Files.exists(work.resolve("log"))
                        && Files.readAllLines(work.resolve("log")).size() == 3);
        assertThat(drover("job why " + array)).contains("the resource solver, which has 0 of 3 free");

        Servers.Server server = servers.all.get(0);
        server.kill();
        Files.writeString(work.resolve("go"), "");
        server.start();
        server.awaitReady();
        api.awaitJob(array, "succeeded");
        int running = 0;
        int most = 0;
        for (String line : Files.readAllLines(work.resolve("log"))) {
            running += line.equals("-") ? -1 : 1;
            most = Math.max(most, running);
        }
        assertThat(most).isEqualTo(3);
        assertThat(Files.readAllLines(work.resolve("log"))).hasSize(18).contains("+h1", "+h2");
        eventually().untilAsserted(() -> assertThat(drover("scontrol show lic")).contains("Total=3 Used=0"));

        api.awaitJob(
                drover(
                        "sbatch --parsable -A course --reservation=class -c " + Servers.CPUS_A_HOST
                                + " -o /dev/null --wrap",
                        "[ $SLURM_JOB_ACCOUNT/$SLURM_JOB_RESERVATION = course/class ]"),
                "succeeded");
        assertThat(reason(outsider)).contains("for the reservation class until");
        assertThat(reason(unpaid)).contains("the account poor has spent its budget");
        assertThat(drover("squeue -h -o %a/%r -j " + unpaid)).isEqualTo("poor/AssocGrpBillingMinutes");
        assertThat(drover("sacct -a -X -n -P -A course -q other -o JobID")).isEmpty();
        assertThat(drover("squeue -h -R class")).isEmpty();
        assertThat(drover("usage --by account --account poor")).containsPattern("\npoor +0.000[6-9]");

        drover("sacctmgr -i modify account poor set GrpTRESMins=billing=60");
        drover("scontrol delete ReservationName=class");
        api.awaitJob(unpaid, "succeeded");
        api.awaitJob(outsider, "succeeded");
    }

    @Test
    void anOperatorExtendsSuspendsRerunsAndCancels(@TempDir Path work) throws IOException {
        String job = api.submit("until [ -e " + work + "/go ]; do sleep .1; done", "walltimeSeconds", 6, "nodes", 2);
        api.awaitJob(job, "running");
        api.post("/v1/jobs/" + job + "/alter", Map.of("walltimeSeconds", 600));
        Instant due = Instant.now().plusSeconds(7);

        String array =
                api.submit("[ $DROVER_ARRAY_INDEX = 2 -o -e " + work + "/mended ]", "array", Map.of("indices", "1-3"));
        api.awaitJob(array, "failed");
        Files.writeString(work.resolve("mended"), "");
        drover("job requeue --failed " + array);
        api.awaitJob(array, "succeeded");
        assertThat(api.column("/v1/jobs?array=" + array, "attempt")).containsExactly("2", "1", "2");

        drover("queue create closed --users , --max-running 0");
        String moved = api.submit("true", "held", true);
        drover("job alter " + moved + " --queue closed --first true");
        api.post("/v1/jobs/" + moved + "/release");
        eventually()
                .untilAsserted(
                        () -> assertThat(reason(moved)).isEqualTo("the queue closed may have at most 0 jobs running"));
        assertThat(drover("job cancel --state queued --queue closed")).startsWith("Job " + moved + " was cancelled");

        eventually().until(() -> Instant.now().isAfter(due));
        drover("job suspend " + job);
        api.awaitJob(job, "suspended");
        assertThat(drover("job list --user " + owner + " --account site"))
                .containsPattern(job + " .* suspended +h\\[1-2] .* " + owner);
        Files.writeString(work.resolve("go"), "");
        drover("scontrol resume " + job);
        api.awaitJob(job, "succeeded");
        assertThat(drover("job list --since 1h --efficiency"))
                .containsPattern("\n" + job + " .* site +succeeded +2 +\\d+% .* 10m");
        assertThat(drover("job list --until 1h")).doesNotContain("succeeded");
    }

    @Test
    @Tag("full")
    void eachSystemsFileAsksForWhatTheSiteHasAndIsWarnedOfTheRest(@TempDir Path work) throws IOException {
        drover("resource create matlab --count 4");
        drover("sacctmgr add qos urgent Priority=5");
        assertThat(attempt("sbatch --qos urgent --wrap true").err())
                .contains("The queue urgent is not open to " + owner);
        drover("sacctmgr -i modify account site set qos+=urgent");
        assertThat(attempt("sacctmgr -i add user newbie account=site,nosuch").err())
                .contains("no account 'nosuch'");
        assertThat(drover("account show site")).doesNotContain("newbie");
        assertThat(reason(drover("sbatch --parsable --gres=gpu:v100:1 --wrap true")))
                .contains("does not meet its requirements");
        assertThat(drover("sinfo -h -n h1 -o %G")).isEqualTo("gpu:a100:1,gpu:t4:1");

        drover("account create few --parent site --cpus 1 --members " + owner);
        String array = api.submit(
                "exec sleep 600", "account", "few", "walltimeSeconds", 60, "array", Map.of("indices", "1-2"));
        api.awaitJob(array + ".1", "running");
        assertThat(drover("squeue -h -t PD -A few -o %r")).isEqualTo("AssocGrpCpuLimit");
        drover("scontrol update JobId=" + array + " TimeLimit=+9");
        assertThat(drover("squeue -h -A few -o %l")).isEqualTo("10:00\n10:00");
        assertThat(drover("job list --account site --until " + LocalDate.now(ZoneId.systemDefault())))
                .contains("\n" + array + " ");
        assertThat(attempt("job submit --account few --cpus 2 -- true").err())
                .contains("at most 1 CPUs, so it asks for too much");
        drover("job cancel --account few");
        Map<String, String> files = Map.of(
                "#!/bin/sh\n#SBATCH -H -p default --qos=urgent -L matlab:2 --gres=gpu:A100:1,fpga,asic:2 --tmp=1G --mail-type=END --mail-user=a@example.org\n",
                        "gpu:a100",
                "#PBS -h -q default -l select=1:ngpus=1:gpu_type=T4:fpga=1,jobfs=1gb,matlab=2,asic=2,qos=urgent -m e -M a@example.org\n",
                        "gpu:t4",
                "executable = /bin/true\nhold = true\nrequest_FPGA = 1\nrequest_asic = 2\nrequest_disk = 1GB\nconcurrency_limits = MATLAB:2\nnotification = Complete\nnotify_user = a@example.org\nqueue\n",
                        "");
        for (Map.Entry<String, String> file : files.entrySet()) {
            Files.writeString(work.resolve("job"), file.getKey());
            Result submitted = attempt("job submit " + work + "/job");
            assertThat(submitted.err())
                    .contains("asic")
                    .contains("has not been told of that resource")
                    .hasLineCount(1);
            JsonNode spec = api.get("/v1/jobs/" + submitted.ok().strip()).get("spec");
            assertThat(spec.get("resources"))
                    .isEqualTo(Api.parse("{\"fpga\":1,\"scratch\":1073741824"
                            + (file.getValue().isEmpty() ? "" : ",\"" + file.getValue() + "\":1") + "}"));
            assertThat(spec.get("pools")).hasToString("{\"matlab\":2}");
            assertThat(spec.get("notices")).hasToString("{\"events\":[\"end\"],\"mail\":[\"a@example.org\"]}");
            assertThat(spec.path("qos").asText()).isEqualTo(file.getValue().isEmpty() ? "" : "urgent");
        }
        String held = api.submit("true", "held", true, "walltimeSeconds", 60);
        drover("qalter -l qos=urgent " + held);
        assertThat(api.get("/v1/jobs/" + held).at("/spec/qos").asText()).isEqualTo("urgent");
        assertThat(attempt("qalter -l matlab=1 " + held).err()).contains("Named resources cannot be altered");
        drover("sacctmgr -i add account weighted set fairshare=3");
        assertThat(api.get("/v1/accounts/weighted").at("/spec/share").asInt()).isEqualTo(3);
        String t4 = drover(
                "job submit --resource gpu:t4=1 --scratch 1M --wait -- sh -c",
                "echo $DROVER_HOST $CUDA_VISIBLE_DEVICES");
        assertThat(drover("job logs " + t4)).startsWith("h1 ");
        assertThat(drover("resource list"))
                .containsPattern("fpga +host +1 +0")
                .containsPattern("matlab +cluster +4 +0");
    }

    @Test
    @Tag("full")
    void queuesImagesAndNetworksAreOpenedToAGroupOrAnAccount(@TempDir Path work) throws IOException {
        // Debian's own: the user sync is in the group nogroup, and no user has the name of the group staff.
        assertThat(attempt("queue create q --users staff").err())
                .contains("'staff' is a Unix group, and no user. Write it as @staff");
        assertThat(attempt("account create x --members @nosuch").err()).contains("knows no Unix group 'nosuch'");
        drover("account create members --members @nogroup");
        drover("account create others --members games");
        drover("queue create ours --users @nogroup");
        drover("network create ours --bridge br-ours --range 10.9.0.2-10.9.0.9 --users account:members");
        Files.write(work.resolve("disk"), new byte[1 << 20]);
        drover("image add ours " + work + "/disk --private");
        drover("image share ours --users account:members");

        Map<String, Integer> expected = Map.of("sync", 201, "games", 403);
        expected.forEach((user, status) -> {
            drover("user add " + user);
            Api own = api.withToken(
                    api.post("/v1/tokens", Map.of("user", user)).get("token").asText());
            assertThat(own.send("POST", "/v1/jobs", "{\"command\":[\"true\"],\"held\":true,\"queue\":\"ours\"}")
                            .statusCode())
                    .isEqualTo(status);
            assertThat(own.send(
                                    "POST",
                                    "/v1/vms",
                                    "{\"held\":true,\"disks\":[{\"sizeBytes\":1048576}],\"nics\":[{\"network\":\"ours\"}]}")
                            .statusCode())
                    .isEqualTo(status);
            assertThat(own.list("/v1/images")).hasSize(status == 201 ? 1 : 0);
            assertThat(own.send("POST", "/v1/vms", "{\"held\":true,\"disks\":[{\"image\":\"ours\"}]}")
                            .statusCode())
                    .isEqualTo(status == 201 ? 201 : 400);
            assertThat(drover("sacctmgr -n -s list user " + user + " format=account%256"))
                    .isEqualTo(status == 201 ? "members" : "others");
        });
        assertThat(attempt("account delete members").err()).contains("still has work");
    }
}
