package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Slurm's and PBS's scripts that start programs on both of their hosts. */
@Tag("full")
class ScriptsOnTwoHostsIT {
    /** Keeps Open MPI on loopback, and from looking up the hosts' made-up names. */
    private static final String MPIRUN = """
        export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_if_base_do_not_resolve=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
        mpirun.openmpi sh -c 'echo $DROVER_HOST of $OMPI_COMM_WORLD_SIZE' | sort
        """;

    private static Servers servers;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        servers = new Servers();
        servers.start(1, 0);
        servers.addHost("--libvirt", "off").start();
        servers.addHost("--libvirt", "off", "--cgroups", "off").start();
        servers.awaitHostsUp();
        if (Site.ROOT) {
            servers.client
                    .drover("user", "add", "root", "--role", "admin", "--allow-root", "--hosts", "h1,h2,h3,h4")
                    .ok();
        }
    }

    @AfterAll
    static void down() {
        servers.close();
    }

    private static String output(Path work, String script) throws IOException {
        Files.writeString(work.resolve("job"), script);
        String id = servers.client
                .drover(
                        "job",
                        "submit",
                        work + "/job",
                        "--workdir",
                        work.toString(),
                        "--stdout",
                        work + "/out",
                        "--stderr",
                        work + "/err")
                .ok()
                .strip();
        Api api = servers.all.get(0).api();
        eventually().until(() -> api.get("/v1/jobs/" + id).has("finishedAt"));
        assertThat(api.get("/v1/jobs/" + id).get("state").asText())
                .as(() -> Site.read(work.resolve("err")) + api.list("/v1/jobs/" + id + "/events"))
                .isEqualTo("succeeded");
        return Site.read(work.resolve("out"));
    }

    @Test
    void srunSpreadsItsTasksWithTheScriptsOwnVariablesAndMpirunItsRanks(@TempDir Path work) throws IOException {
        assertThat(output(work, """
        #!/bin/bash
        #SBATCH -N 2 --ntasks-per-node=2
        export task='a b' count=c name=n hosts=h label=l
        say() { echo "$SLURM_PROCID $SLURM_NODEID $SLURM_LOCALID $task $count $name $hosts $label"; }
        export -f say
        srun --gpu-bind=closest bash -c say | sort
        srun -n2 sh -c 'echo $DROVER_HOST; exit $((SLURM_PROCID * 7))' >where
        echo "status $?" $(sort where)
        """ + MPIRUN)).isEqualTo("""
        0 0 0 a b c n h l
        1 0 1 a b c n h l
        2 1 0 a b c n h l
        3 1 1 a b c n h l
        status 7 h1 h2
        h1 of 4
        h1 of 4
        h2 of 4
        h2 of 4
        """);
    }

    @Test
    void mpirunStartsARankForEachOfTorquesCores(@TempDir Path work) throws IOException {
        assertThat(output(work, "#PBS -l nodes=2:ppn=2,place=scatter\necho $PBS_NP $(sort $PBS_NODEFILE)\n" + MPIRUN))
                .endsWith("4 h1 h1 h2 h2\nh1 of 4\nh1 of 4\nh2 of 4\nh2 of 4\n");
    }

    @Test
    void mpirunStartsAsManyRanksAsMpiprocsSays(@TempDir Path work) throws IOException {
        assertThat(output(
                        work,
                        "#PBS -l select=2:ncpus=2:mpiprocs=1:ompthreads=2,place=scatter\necho $OMP_NUM_THREADS $(sort $PBS_NODEFILE)\n"
                                + MPIRUN))
                .endsWith("2 h1 h2\nh1 of 2\nh2 of 2\n");
    }
}
