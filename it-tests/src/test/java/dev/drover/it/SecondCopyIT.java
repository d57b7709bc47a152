package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An agent is frozen until its host is down, while its jobs run on. */
class SecondCopyIT {
    private static final Map<String, String> HEADS =
            Map.of("slurm.sh", "#SBATCH --mem=16M", "torque.sh", "#PBS -l mem=16mb");

    private final Servers cluster = new Servers();
    private final Site user = cluster.client;
    private Api api;

    SecondCopyIT() throws IOException, InterruptedException {}

    @AfterEach
    void down() {
        cluster.close();
    }

    private String script(String name, String head) throws IOException {
        Path file = Files.writeString(user.scratch.resolve(name), """
                #!/bin/sh
                %s
                cd '%s'; echo $DROVER_JOB_ID >> started
                until [ -e go ]; do sleep 0.2; done
                """.formatted(head, user.scratch));
        assertThat(file.toFile().setExecutable(true)).isTrue();
        return name;
    }

    private long copies(String job) {
        Path started = user.scratch.resolve("started");
        return Files.exists(started)
                ? Site.read(started).lines().filter(job::equals).count()
                : 0;
    }

    /** All are on h1, and h2 is empty. */
    private void spread(List<String> jobs) throws IOException {
        eventually().until(() -> jobs.stream().allMatch(job -> copies(job) == 1));
        cluster.addHost("--libvirt", "off").start();
        cluster.awaitHostsUp();
    }

    @Test
    void anImportedJobWaitsUntilItsHostIsBack() throws IOException {
        cluster.start(1, 1);
        api = cluster.all.get(0).api();
        List<String> imported = new ArrayList<>();
        for (var format : HEADS.entrySet()) {
            imported.add(user.create("job", "submit", script(format.getKey(), format.getValue())));
        }
        Files.writeString(
                user.scratch.resolve("job.sub"),
                "executable = " + script("plain.sh", "")
                        + "\nshould_transfer_files = NO\nrequest_memory = 16M\nqueue\n");
        imported.add(user.create("job", "submit", "job.sub"));
        String byHand = user.create(
                "job",
                "submit",
                "--rerunnable",
                "--",
                user.scratch.resolve("plain.sh").toString());
        spread(Stream.concat(imported.stream(), Stream.of(byHand)).toList());

        try (Lan.Outage silence = cluster.hosts.get(0).freeze()) {
            eventually().until(() -> copies(byHand) == 2);
            api.awaitJob(api.submit("sleep 2"), "succeeded");
            assertThat(imported).allSatisfy(job -> {
                assertThat(copies(job)).isOne();
                assertThat(user.drover("job", "show", job).ok()).contains("queued again only once h1 is back");
            });
            assertThat(user.drover("doctor").out())
                    .contains("may still be running job/" + imported.get(0), "declare-off h1");
            assertThat(api.text("/metrics")).contains("drover_work_in_doubt 3");
        }

        Files.createFile(user.scratch.resolve("go"));
        imported.forEach(
                job -> assertThat(api.awaitJob(job, "succeeded").get("attempt").asInt())
                        .isOne());
    }

    @Test
    @Tag("full")
    void itRunsAgainOnlyOnceTheFenceCommandHasSucceeded() throws IOException {
        Path off = user.scratch.resolve("off-h1");
        cluster.serverFlags.addAll(List.of("--fence-command", "test -e '" + user.scratch + "'/off-$DROVER_HOST"));
        cluster.start(1, 1);
        api = cluster.all.get(0).api();
        String job = user.create("job", "submit", script("slurm.sh", HEADS.get("slurm.sh")));
        spread(List.of(job));

        try (Lan.Outage silence = cluster.hosts.get(0).freeze()) {
            eventually()
                    .until(() -> api.get("/v1/hosts/h1")
                            .path("reason")
                            .asText()
                            .contains("--fence-command exited with status 1"));
            assertThat(copies(job)).isOne();

            Files.createFile(off);
            eventually().until(() -> copies(job) == 2);
        }

        Files.createFile(user.scratch.resolve("go"));
        assertThat(api.awaitJob(job, "succeeded").get("host").asText()).isEqualTo("h2");
    }
}
