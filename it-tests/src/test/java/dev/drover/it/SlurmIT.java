package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Slurm's commands, steps and MPI, on a host of 8 CPUs and one of 2. The cases' expectations are model-labelled. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SlurmIT {
    private static final Path RESOURCES = Path.of("src/test/resources").toAbsolutePath();

    /** Keeps MPI on this machine. Over TCP, MPICH sometimes hangs in MPI_Finalize, whatever starts it. */
    private static final String ON_LOOPBACK =
            "export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo UCX_TLS=sysv,self\n";

    private static Servers servers;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        servers = new Servers();
        servers.start(1, 0);
        for (String cpus : List.of("8", "2")) {
            servers.addHost("--libvirt", "off", "--memory", "4G", "--cpus", cpus)
                    .start();
        }
        servers.awaitHostsUp();
        servers.client.environment.merge(
                "PATH", System.getProperty("drover.distribution") + "/bin", (path, ours) -> ours + ":" + path);
        if (Site.ROOT) {
            servers.client
                    .drover("user", "add", "root", "--role", "admin", "--allow-root", "--hosts", "h1,h2")
                    .ok();
        }
    }

    @AfterAll
    static void down() {
        servers.close();
    }

    /** In a new directory. */
    private static String shell(String script) {
        return servers.client
                .run(List.of("bash", "-ec", "cd \"$(mktemp -d -p .)\"\n" + script))
                .ok();
    }

    /** What the script prints, with its errors. */
    private static String batch(String options, String script) {
        return shell("cat >job <<'END'\n#!/bin/bash\n" + script + "END\nsbatch -QW -o out " + options
                + " job || echo \"job: $?\" >>out; cat out");
    }

    /** First, since its ids are those of a new cluster. */
    @Test
    @Order(1)
    void theCommandsPrintWhatSlurmsDo() {
        assumeTrue(Site.ROOT, "Slurm's output was recorded as root");
        Path session = Path.of("slurm/session").toAbsolutePath();
        assertThat(shell("'" + session + "'")).isEqualTo(Site.read(session.resolveSibling("slurm.txt")));
    }

    static List<Path> cases() throws IOException {
        try (Stream<Path> files = Files.list(RESOURCES.resolve("cases/run"))) {
            return files.filter(file -> !file.toString().endsWith(".json"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void eachCasePrintsWhatItDoesOnItsOwnSystem(Path file) {
        JsonNode expected = Api.parse(Site.read(Path.of(file.toString().replaceFirst("\\.\\w+$", ".expect.json"))));
        assertThat(shell(expected.path("submit_with").asText()
                        + "\ndrover job submit --wait --stdout out --stderr err '" + file + "' >&2; cat out"))
                .isEqualTo(expected.get("run_stdout").asText());
    }

    @ParameterizedTest
    @ValueSource(strings = {"openmpi", "mpich"})
    void srunGivesOneWorldAndEndsItWhenARankFails(String mpi) {
        assertThat(batch("-N2 --ntasks-per-node=2", ON_LOOPBACK + """
            mpicc.%s -o ranks '%s/ranks.c'
            srun ./ranks | sort
            srun ./ranks abort &>/dev/null; echo $?
            srun ./ranks exit &>/dev/null || echo failed
            """.formatted(mpi, RESOURCES)))
                .isEqualTo("""
            rank 0 of 4 on h1 has 6
            rank 1 of 4 on h1 has 6
            rank 2 of 4 on h2 has 6
            rank 3 of 4 on h2 has 6
            9
            failed
            """);
    }

    @Test
    void stepsTakeFreeCpusAndWaitForThem() {
        assertThat(batch("-N2 --ntasks-per-node=1", """
            for i in 1 2; do srun -n1 --exact sh -c 'touch on-$DROVER_HOST; until test -e go; do sleep 0.1; done' & done
            until [[ -e on-h1 && -e on-h2 ]]; do sleep 0.1; done
            srun -n1 --exclusive echo third 2>waits &
            until [[ -s waits ]]; do sleep 0.1; done
            srun -n1 --overlap -w h2 echo beside; srun -n1 -I true 2>&1 | cut -d: -f4
            touch go; wait
            seq 200000 | srun md5sum | uniq | cmp - <(seq 200000 | md5sum) && echo input
            srun -W1 sh -c 'test $SLURM_PROCID = 0 || sleep 600'; echo $?
            srun -K sh -c 'test $SLURM_PROCID = 0 && exit 4; sleep 600' 2>/dev/null; echo $?
            ulimit -Ss 4096; srun -n1 -w h2 bash -c 'ulimit -s; srun --overlap -n1 -w h1 printenv DROVER_HOST; test -d $TMPDIR && echo own'
            srun -n3 true 2>&1 | cut -d: -f4
            srun -w h7 true 2>&1 | cut -d: -f4 | cut -d. -f1
            """)).isEqualTo("""
            beside
             Requested nodes are busy
            third
            input
            137
            4
            4096
            h1
            own
             More processors requested than permitted
             The job has no host h7
            """);
    }

    @Test
    void aStrangerAtAJobsPortGetsNothingAndStopsNothing() {
        assertThat(batch("-n1", """
            read -r name cpus tasks gpus address port key <$DROVER_STEP_FILE
            echo "$name $cpus $tasks $gpus $address $port wrong" >forged
            DROVER_STEP_FILE=forged srun echo intruder 2>/dev/null || echo refused
            for i in {1..150}; do exec {fd}<>/dev/tcp/$address/$port; done
            head -c 1000 /dev/urandom >&$fd
            srun echo served
            """)).isEqualTo("refused\nserved\n");
    }

    @Test
    @Tag("full")
    void damagedOptionsAreRunOrRefusedInWords() {
        assertThat(batch("-n2", """
            RANDOM=18
            options=(-n -N -c -w -x -r -W -t -i --gres= --export= --open-mode= -o)
            pieces=(h 1 0 - , '[' ']' % : 99999999999 t = '\\' '')
            for round in {1..300}; do
              value=${pieces[RANDOM % 14]}${pieces[RANDOM % 14]}${pieces[RANDOM % 14]}${pieces[RANDOM % 14]}
              srun --mpi=none "${options[RANDOM % 13]}$value" true true 2>said </dev/null
              status=$?
              ((status == 0)) || { ((status <= 2)) && grep -q 'srun: error: ' said && ! grep -q 'does not answer' said; } || echo "$value: $status"
            done
            echo done
            """)).isEqualTo("done\n");
    }

    @Test
    void fromALoginShellSrunAndSallocGetAJobAndLeaveNoJvm() {
        assertThat(shell("""
            srun -J login -N2 -l printenv DROVER_HOST | sort
            echo 'tty >/dev/null && exit 6' | srun -J terminal --pty sh >/dev/null || echo $?
            salloc -Q -J shell -n9 bash -c 'srun printenv DROVER_HOST | sort | uniq -c | xargs; pgrep -cx -P $PPID java; exit 7' || echo $?
            for name in login terminal shell; do drover job wait $name &>/dev/null || true; done
            sacct -nP --name login,terminal,shell -o JobName,State,ExitCode

            srun -Q -J left sleep 600 &
            until [[ $(squeue -hs -n left) ]]; do sleep 0.2; done
            srun --jobid=$(squeue -hn left -o %i) --overlap printenv SLURM_JOB_NAME
            kill -9 $!; drover job wait left &>/dev/null || sacct -nXP --name left -o ExitCode
            """)).isEqualTo("""
            0: h1
            1: h2
            6
            8 h1 1 h2
            0
            7
            login|COMPLETED|0:0
            login|COMPLETED|0:0
            terminal|FAILED|6:0
            terminal|FAILED|6:0
            shell|FAILED|7:0
            printenv|COMPLETED|0:0
            left
            129:0
            """);
    }

    @Test
    @Tag("full")
    void aJobIsWarnedOfItsLimitRequeuesItselfAndAppends() {
        assertThat(shell("""
            cat >job <<'END'
            #!/bin/bash -l
            #SBATCH -N2 -t 1 --signal=USR1@52 --open-mode=append -o out
            [[ $(command -v scontrol) == "$(dirname "$(readlink -f "$(command -v drover)")")"/* ]] || echo "another scontrol"
            [[ -z $SLURM_RESTART_COUNT ]] || exec echo again
            srun sh -c 'trap "echo warned; exit" USR1; sleep 600 & wait' 2>/dev/null
            trap : TERM; scontrol requeue $SLURM_JOB_ID && echo requeued; sleep 1
            END
            sbatch -QW job; grep 'warned\\|requeued\\|again\\|scontrol' out
            """)).isEqualTo("warned\nwarned\nrequeued\nagain\n");
    }

    @Test
    @Tag("full")
    void membersHaveNumbersAndMayBeWaitedFor() {
        assertThat(shell("""
            export LARGE1=$(printf %0100000d) LARGE2=$(printf %0100000d)
            first=$(sbatch --parsable -H -a 1-3 -o 'n%a' --wrap 'echo $SLURM_JOB_ID; test $SLURM_ARRAY_TASK_ID != 2')
            second=$(sbatch --parsable -a 1-3 -d aftercorr:$first -o /dev/null --wrap true)
            one=$(sbatch --parsable -d afterok:${first}_3 -o /dev/null --wrap true)
            scontrol release $first; drover job wait $second $one &>/dev/null || true
            sacct -nXP -j $second,$one -o JobID,State | sed "s/^$second/S/; s/^$one/O/"
            [[ $(sacct -nXP -j $(<n2) -o JobID,JobIDRaw) == "${first}_2|$(<n2)" ]]
            drover job show ${first}_2 -o json | grep -c '"exitCode": 1'
            for i in 1 2 3; do sbatch -Q -J only -d singleton -o /dev/null --wrap 'mkdir alone && sleep 0.5 && rmdir alone' & done; wait
            drover job wait $(sacct -nXP --name only -s PD,R,CD,F -S today -o JobID) >&2
            """)).isEqualTo("S_1|COMPLETED\nS_3|COMPLETED\nS_[2]|CANCELLED\nO|COMPLETED\n1\n");
    }

    @Test
    void pbsChunksShareHostsAndPbsdshReachesEach() {
        assertThat(shell("""
            echo 'echo $PBS_NP $PBS_NUM_NODES; pbsdsh printenv DROVER_HOST | sort | uniq -c | xargs; pbsdsh -u printenv DROVER_HOST | sort; pbsdsh -n 4 printenv PBS_VNODENUM' >job
            id=$(qsub -v '' -l nodes=5:ppn=2 -o out -e err job); drover job wait ${id%.*} >&2
            cat out; qstat -B | awk 'NR > 2 { print $1, $NF }'; pbsnodes --version | cut -d' ' -f1
            """)).endsWith("10 5\n8 h1 2 h2\nh1\nh2\n4\ndrover Active\nVersion:\n");
    }

    @Test
    void htcondorsLogAndRulesAreKept() {
        assertThat(shell("""
            printf '#!/bin/sh\\ntrap "echo caught; exit" USR1; test -e held || { touch held; exit 3; }; touch runs; sleep 600 & wait\\n' >run; chmod +x run
            printf 'executable = run\\noutput = out\\nlog = log\\nkill_sig = SIGUSR1\\non_exit_hold = ExitCode == 3\\nqueue' >job
            id=$(drover job submit job)
            until drover job show $id | grep -q 'onExitHold was true'; do sleep 0.2; done
            drover job release $id >&2; until [[ -e runs ]]; do sleep 0.1; done
            drover job cancel $id >&2; drover job wait $id >&2 || cat out
            printf 'executable = /bin/true\\nlog = log\\nqueue' | drover job submit --wait - >&2
            grep -o '^0[0-9][0-9]\\|return value [0-9]*' log | xargs
            """)).isEqualTo("caught\n000 001 001 004 000 001 005 return value 0\n");
    }

    @Test
    void aStepKeepsItsOutputAndItsVariablesAndCanAlwaysBeEnded() {
        assertThat(batch("-n10", """
        echo stale >on-h1; srun -o on-%N echo line; wc -l <on-h1
        export KEPT=yes; srun -n1 --export='A="a,b",ALL' sh -c 'echo $A $KEPT'
        SLURM_LABELIO=1 srun -N2 -n2 -w h2 printenv DROVER_HOST | sort
        mkfifo stalled; exec 7<>stalled
        srun -n1 sh -c 'trap "touch told" TERM; touch up; while :; do yes; done' >stalled 2>/dev/null &
        until [[ -e up ]]; do sleep 0.1; done; sleep 0.5
        kill $!; until [[ -e told ]]; do sleep 0.1; done
        kill $!; wait $!; echo $?
        """)).isEqualTo("8\na,b yes\n0: h1\n1: h2\n137\n");
    }

    @Test
    void anEmptyFilterCancelsNothingAndAnAlterKeepsTheMemory() {
        assertThat(shell("""
        id=$(echo true | qsub -h -l nodes=2:ppn=2,mem=400mb)
        scancel --me -n '' 2>/dev/null || scancel --me '' 2>/dev/null || scontrol re ${id%.*} 2>/dev/null || echo refused
        for nodes in 1:ppn=8 4:ppn=1; do qalter -l nodes=$nodes $id; qstat -f $id | grep -E 'job_state|List.mem' | xargs; done
        qdel $id
        """)).isEqualTo("refused\n" + "job_state = H Resource_List.mem = 400mb\n".repeat(2));
    }
}
