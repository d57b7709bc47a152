package dev.drover.it.stored;

import static dev.drover.it.rig.Site.eventually;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Uses a little of everything that a cluster stores, and saves its database, its files and what its API then said. */
final class UsedCluster {
    static final String DATABASE = "database.dump";
    static final String FILES = "files.tar.gz";
    static final String ANSWERS = "answers.json";

    private static final String CONDOR_FILE = """
            executable = /bin/sh
            arguments = "-c 'cat input input > doubled'"
            batch_name = transfer
            transfer_input_files = input
            should_transfer_files = yes
            hold = true
            queue
            """;

    private final Site site;
    private final Api api;

    private UsedCluster(Site site) {
        this.site = site;
        this.api = site.api();
    }

    static void store(Site site, Path folder) throws IOException, SQLException {
        UsedCluster cluster = new UsedCluster(site.start("--cpus", "4", "--memory", "4G"));
        cluster.rules();
        cluster.sharing();
        cluster.leases();
        cluster.vms();
        cluster.jobs();
        cluster.save(Files.createDirectories(folder));
    }

    private void rules() throws IOException, SQLException {
        drover("user add ada --role operator");
        Files.writeString(
                site.scratch.resolve("ada.token"),
                drover("token create --user ada").strip());
        try (Connection database = site.database();
                Statement statement = database.createStatement()) {
            // So that the stored cluster does not age.
            statement.execute("UPDATE token SET expires_at = NULL");
        }
        drover("queue create short --priority 10 --max-walltime 1h");
        drover("quota set ada --cpus 800 --share 4");
        drover("host label local rack=7");
        drover("policy set --label desk --preset desktop");
        drover("network create lan --bridge br0 --range 10.0.0.10-10.0.0.200 --gateway 10.0.0.1");
    }

    private void sharing() {
        drover("account create site --members root,ada --default-for root,ada");
        drover("account create physics --parent site --share 3 --members root --cpus 64 --budget 50000h");
        drover("resource create matlab --count 2");
        // So far off that it does not come while the stored cluster is in use.
        drover(
                "reservation create course --start 2099-01-31T10:00 --duration 2h --cpus 1 --accounts physics --repeat weekly");
        drover("job submit --name licensed --account physics --resource matlab=1 --walltime 1m --wait -- true");
    }

    private void leases() {
        drover("lockspace create san " + site.scratch.resolve("san") + " --io-timeout 2s");
        drover("lease create san/db");
        drover("lockspace join san");
        drover("job submit --name leased --lease san/db --wait -- true");
    }

    private void vms() throws IOException {
        Guests.addImage(site, "tiny");
        Guests.awaitBoots(
                site,
                drover("vm create --image tiny --name kept --memory 16M --wait").strip(),
                1);
        drover("vm stop kept --wait");
        drover("volume create data --size 1M");
        drover("vm disk attach kept --volume data");
        drover("vm snapshot create kept first");
        drover("vm create --image tiny --name gone --memory 16M --wait");
        drover("vm delete gone --wait");
        drover("firewall create web --allow tcp:22,443@10.0.0.0/8");
        drover("template add small --image tiny --memory 16M --firmware uefi --tpm --disk-bus scsi");
        drover("vm create --template small --name networked --network lan --hold");
        drover("vm set networked --firewall web");
        drover("vm set networked --protect true");
        drover("image share tiny --users ada,account:physics");
    }

    private void jobs() throws IOException {
        api.awaitJob(api.submit("echo 'grüße, 世界'", "name", "greeting", "queue", "short"), "succeeded");
        api.awaitJob(api.submit("exit 3", "name", "failure"), "failed");
        String cancelled = api.submit("sleep 600", "name", "cancelled");
        api.awaitJob(cancelled, "running");
        drover("job cancel " + cancelled);
        api.awaitJob(cancelled, "cancelled");
        // Enough events that the array, the host and its slots have snapshots.
        drover("job submit --name sweep --array 1-600 --wait -- true");
        String held =
                drover("job submit --name held --hold --lease san/db -- true").strip();
        drover("job submit --name dependent --after-ok " + held + " -- true");
        Files.writeString(
                site.scratch.resolve("steps.sh"),
                "#!/bin/sh\n#SBATCH -H -J steps -A physics -L matlab -n 2 -t 5 --signal=USR1@60 --export=NONE\nsrun true\n");
        drover("job submit steps.sh");
        drover("job submit --name waiting-array --hold --array 1-9:2%2 -- true");
        Files.writeString(site.scratch.resolve("input"), "once\n");
        Files.writeString(site.scratch.resolve("transfer.sub"), CONDOR_FILE);
        drover("job submit transfer.sub --name transfer");
        // The server must have it from the database.
        Files.delete(site.scratch.resolve("input"));
    }

    private void save(Path folder) throws IOException {
        site.awaitEverySlotFree();
        Files.writeString(folder.resolve(ANSWERS), Answers.record(api).toPrettyString() + "\n");
        leaveAResultWithTheAgent();
        long agent = site.pid("agent");
        site.signal("TERM", agent);
        eventually().until(() -> Site.commandLine(agent).isEmpty());
        site.run(List.of("pg_dump", "--format=custom", "--file=" + folder.resolve(DATABASE), site.databaseUrl()))
                .ok();
        // Left out: PostgreSQL's and libvirt's own files, and what only a running process needs.
        site.run(List.of(
                        "tar",
                        "--create",
                        "--gzip",
                        "--sparse",
                        "--file=" + folder.resolve(FILES),
                        "--exclude=data dir/agent/libvirt",
                        "--exclude=data dir/agent/socket",
                        "--exclude=boot-*",
                        "--exclude=*.pid",
                        "--exclude=cgroups.json",
                        "data dir/server",
                        "data dir/agent",
                        "data dir/up.json",
                        "san",
                        "ada.token"))
                .ok();
    }

    /** A job that ends while the server is away, so that only the agent's disk knows how. */
    private void leaveAResultWithTheAgent() throws IOException {
        String job = api.submit(
                "until [ -e go ]; do sleep 0.1; done; exit 7", "name", "unheard", "workDir", site.scratch.toString());
        api.awaitJob(job, "running");
        site.kill("server");
        Files.createFile(site.scratch.resolve("go"));
        Path record = site.data.resolve("agent/jobs/records/" + job + "-1");
        eventually().until(() -> Site.read(record).contains("\0ended="));
    }

    private String drover(String words) {
        return site.drover(words.split(" ")).ok();
    }
}
