package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.faults.Checker;
import dev.drover.it.faults.Clients;
import dev.drover.it.faults.Errand;
import dev.drover.it.faults.Run;
import dev.drover.it.faults.Work;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Breaks a running cluster in ways that Drover cannot survive, to show that the fault run's checker would notice. */
@Tag("full")
@SuppressWarnings("try") // An outage is only there to be closed.
class PlantedFaultsIT {
    private static final int LONG = 600_000;

    @AutoClose
    private Servers servers;

    private Clients clients;
    private Api api;

    private void start(int hosts) throws IOException, InterruptedException {
        servers = Servers.onLan();
        clients = new Clients(servers, 1, hosts);
        api = servers.all.get(0).api();
    }

    private String submit(Errand errand) throws IOException {
        return clients.jobs.submit(errand, 0).orElseThrow();
    }

    /** Without their details. */
    private List<String> findings() throws IOException {
        return new Checker(clients.evidenceAtRest())
                .findings().stream().map(finding -> finding.split(":", 2)[0]).toList();
    }

    @Test
    void theCheckerFindsAJobThatRanTwiceAndOneThatWasLost() throws Exception {
        start(1);
        String erased = submit(new Errand("erased", Work.PLAIN, 0));
        assertThat(findings()).isEmpty();

        // The agent forgets a job whose start the journal has not taken.
        execute(
                "ALTER TABLE event_journal ADD CONSTRAINT deaf CHECK (event_ser_manifest NOT IN ('job.started', 'job.ended')) NOT VALID");
        submit(new Errand("forgotten", Work.PLAIN, 0));
        eventually()
                .until(() -> clients.jobs.runs().stream().filter(Run::finished).count() == 2);
        Servers.Host host = servers.hosts.get(0);
        host.kill();
        servers.all.get(0).kill();
        host.site
                .run(List.of(
                        "find", host.site.data.resolve("agent/jobs/records").toString(), "-type", "f", "-delete"))
                .ok();
        execute("ALTER TABLE event_journal DROP CONSTRAINT deaf");

        // The database forgets a job that was acknowledged.
        execute(
                "DELETE FROM event_journal WHERE persistence_id = 'job|%1$s'; DELETE FROM catalog WHERE actor = 'job|%1$s'"
                        .formatted(erased));

        assertThat(findings())
                .containsExactlyInAnyOrder(
                        "erased was acknowledged as job " + erased + ", and is lost",
                        "erased ran as job " + erased + ", which is not listed",
                        "forgotten ran 2 times, and is not rerunnable");
    }

    @Test
    void theCheckerFindsASuccessThatDidNotFinishAndAnOutputThatIsGone() throws Exception {
        start(1);
        api.awaitJob(submit(new Errand("whole", Work.ARRAY, 0)), "succeeded");
        api.awaitJob(submit(new Errand("returned", Work.HTCONDOR, 0)), "succeeded");

        // Only the job gets TERM, so Drover cannot know that its exit is a checkpoint.
        submit(new Errand("cut", Work.PBS, LONG));
        submit(new Errand("early", Work.DEPENDANT, 0).after("cut"));
        ProcessHandle job = ProcessHandle.of(awaitRuns("cut", 1).pid()).orElseThrow();
        eventually().until(() -> job.children().findAny().isPresent());
        job.destroy();

        String emptied = submit(new Errand("emptied", Work.TRANSFER, 0));
        api.awaitJob(emptied, "succeeded");
        assertThat(api.text("/v1/jobs/" + emptied + "/outputs")).contains("result of emptied");
        api.send("DELETE", "/v1/jobs/" + emptied + "/outputs", "");
        awaitRuns("early", 1);

        assertThat(findings())
                .containsExactlyInAnyOrder(
                        "cut was stopped with no cancel or shutdown",
                        "cut succeeded, and did not finish",
                        "early started though cut had not succeeded",
                        "emptied ended, and its output did not come back");
    }

    /** An operator declares a host off while its work runs. */
    @Test
    void theCheckerFindsOverlappingCopiesOfAJobAndOfAVm() throws Exception {
        start(2);
        api.post("/v1/hosts/h2/drain");
        submit(new Errand("doubled", Work.SLURM, LONG));
        awaitRuns("doubled", 1);
        String vm = clients.vms.create("guest").orElseThrow();
        api.awaitVm(vm, "running");

        try (Lan.Outage outage = servers.hosts.get(0).freeze()) {
            eventually()
                    .until(() -> !api.get("/v1/hosts/h1").get("state").asText().equals("up"));
            api.post("/v1/hosts/h2/resume");
            api.post("/v1/hosts/h1/declare-off");
            awaitRuns("doubled", 2);
            api.awaitVm(vm, "failed");
            api.post("/v1/vms/" + vm + "/start");
            api.awaitVm(vm, "running");
            clients.qemus.look();
            api.post("/v1/vms/" + vm + "/delete");
            api.awaitVm(vm, "deleted");
            clients.vms.call("guest", vm, null);
            clients.qemus.look();
        }

        assertThat(findings())
                .contains(
                        "doubled had two copies at once",
                        "doubled ran 2 times, and no interruption or retry explains that",
                        "VM " + vm + " had two QEMUs at once",
                        "VM " + vm + " was deleted, and left a QEMU");
    }

    /** Gives the last of them. */
    private Run awaitRuns(String name, int count) {
        return eventually()
                .until(
                        () -> clients.jobs.runs().stream()
                                .filter(run -> run.name().equals(name))
                                .toList(),
                        runs -> runs.size() == count)
                .get(count - 1);
    }

    private void execute(String sql) throws SQLException {
        try (Connection connection = servers.client.database();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
