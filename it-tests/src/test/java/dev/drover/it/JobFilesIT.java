package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Other systems' job files, Torque's commands and the tools that call them, on a real cluster. */
class JobFilesIT {
    private static Site site;

    @BeforeAll
    static void up() throws IOException {
        site = new Site().start("--cpus", "16", "--libvirt", "off");
        site.environment.merge(
                "PATH", System.getProperty("drover.distribution") + "/bin:/usr/bin", (path, ours) -> ours + ":" + path);
        site.drover("queue", "create", "batch").ok();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    /** In a directory of the test's own. */
    private static Result shell(String directory, String script) {
        return site.run(List.of("bash", "-ec", "mkdir -p '" + directory + "'; cd '" + directory + "'\n" + script));
    }

    @Test
    void aPbsScriptStartsAtHomeWithTorquesVariablesAndFiles() {
        String id = shell("pbs dir", """
                mkdir logs
                printf '%s\\r\\n' '#PBS -N grid -q batch -l nodes=1:ppn=2,walltime=5:00 -t 3-4 -e logs -v A=1' '#PBS -m e' \\
                  '[[ $PWD == "$HOME" ]] && cd "$PBS_O_WORKDIR"' \\
                  'echo "${PWD##*/} $PBS_JOBID $PBS_JOBNAME $PBS_ARRAYID $PBS_NP $PBS_QUEUE $PBS_WALLTIME $A ${B-unset} $1 $(wc -l <$PBS_NODEFILE)"; echo oops >&2' >job
                B=2 qsub -F arg job 2>&1""").ok();
        assertThat(id).matches("\\d+\\[]\\.drover\n");
        String n = id.split("\\[", -1)[0];
        site.api().awaitJob(n, "succeeded");

        assertThat(shell("pbs dir", "cat grid.o" + n + "-4 logs/grid.e" + n + "-3")
                        .ok())
                .startsWith("pbs dir " + n + "[4].drover grid-4 4 2 batch 300 1 unset arg 2\n")
                .endsWith("oops\n");
        assertThat(shell("pbs dir", "qstat -f -1 '" + id.strip() + "'").ok())
                .contains("job_state = C", "exit_status = 0");
    }

    @Test
    void torquesCommandsFollowAJobThroughItsLife() {
        Result submitted = shell(
                "life",
                "echo 'echo $PBS_JOBID; sleep 600' | qsub -h -m a -N 'a<b>_very_long_name_indeed' -j oe -o 'out.$PBS_JOBID'");
        assertThat(submitted.err()).isEmpty();
        String id = submitted.ok().strip();
        String n = id.split("\\.", -1)[0];
        String user = System.getProperty("user.name");
        assertThat(shell("life", "qstat " + n).ok().lines())
                .containsExactly(
                        "Job ID                    Name             User            Time Use S Queue",
                        "------------------------- ---------------- --------------- -------- - ---------------",
                        "%-25s ...g_name_indeed %-15s        0 H default        ".formatted(id, user));
        assertThat(shell(
                                "life",
                                "qalter -l walltime=2:00:00,mem=1gb -q batch " + id + "; qstat -u " + user
                                        + " batch | grep ^" + id)
                        .ok()
                        .strip()
                        .split(" +"))
                .containsExactly(id, user, "batch", "a<b>_very_long_n", "--", "1", "1", "1gb", "02:00:00", "H", "--");
        assertThat(shell("life", "qrls " + id).ok()).isEmpty();
        site.api().awaitJob(n, "running");
        eventually().until(() -> shell("life", "cat out." + id).out().contains(id));
        assertThat(shell("life", "qselect -u " + user + " -s EHRT -q batch").ok())
                .isEqualTo(id + "\n");
        assertThat(shell("life", "pbsnodes -a; qstat -q").ok())
                .contains("local\n     state = free\n", "     np = 16\n", "0/" + id)
                .containsPattern("batch +-- +-- +-- +-- +1 +0 --   E R");
        assertThat(shell("life", "qdel " + n).ok()).isEmpty();
        site.api().awaitJob(n, "cancelled");
        assertThat(shell("life", "qstat -f -x " + id).ok())
                .contains(
                        "<Data><Job><Job_Id>" + id + "</Job_Id><Job_Name>a&lt;b&gt;_very",
                        "<job_state>C</job_state>",
                        "<exit_status>271</exit_status>",
                        "<Resource_List><mem>1gb</mem>");

        assertThat(shell("life", """
                for c in 'qstat 99999' 'qdel 99999' 'qhold %s' 'qstat nowhere' 'qsub -q nowhere -' 'qsub -l mem=much -' 'qstat -Z' 'qdel'; do
                  echo true | $c 2>/dev/null || echo -n "$? "
                done
                qstat -x -u nobody""".formatted(id)).ok())
                .isEqualTo("153 153 170 172 172 168 2 2 <?xml version=\"1.0\"?>\n<Data></Data>\n");
        assertThat(shell("life", "pbsnodes -o -N 'new fan' local; pbsnodes -ln; pbsnodes -c -N '' local; pbsnodes -l")
                        .ok())
                .matches("local +offline +new fan\n");
    }

    @Test
    void membersOfAnArrayAreShownHeldReleasedAndDeletedOneByOne() {
        String id = shell("members", "echo true | qsub -h -t 1-4 -o /dev/null -j oe")
                .ok()
                .strip();
        shell("members", "qrls -t 2 '" + id + "'; qdel -t 3 '" + id + "'").ok();
        site.api().awaitJob(id.split("\\[", -1)[0] + ".2", "succeeded");

        assertThat(shell("members", "qstat -t '" + id + "' | awk 'NR > 2 { printf $5 }'; qdel '" + id + "'")
                        .ok())
                .isEqualTo("HCCH");
    }

    @Test
    void theCallsOfNextflowParslAndSnakemakesProfileGetWhatTheyParse() {
        assertThat(shell("tools", """
        printf '#!/bin/bash\\n#PBS -o %s/.command.log\\n#PBS -j oe\\n#PBS -q batch\\n#PBS -l nodes=1:ppn=2\\n#PBS -l mem=1gb\\necho hay; exit 3' "$PWD" >.command.run
        flow=$(qsub -h -N nf-ALIGN_1 .command.run 2>&1)
        qstat -f -1 batch | grep -E 'Job Id:|job_state =' | grep -A1 -Fx "Job Id: $flow" | tail -1
        printf '#!/bin/bash\\n#PBS -S /bin/bash\\n#PBS -N parsl.block-0.1700000000.123\\n#PBS -m n\\n#PBS -o /dev/null -e /dev/null\\nsleep 600' >block
        block=$(qsub -h -q batch -A lab block 2>&1)
        qrls $flow; drover job wait ${flow%.*} >&2 || cat .command.log
        qstat $flow 99999 $block 2>/dev/null | awk '!/^(Job|---)/ { print $5 }'
        qstat -f -x $flow 2>&1 | python3 -c 'import sys, xml.etree.ElementTree as x; j = x.parse(sys.stdin); print(j.findtext(".//job_state"), j.findtext(".//exit_status"))'
        qdel $block 2>&1; qdel $flow 2>/dev/null || echo $?""").ok()).isEqualTo("    job_state = H\nhay\nC\nH\nC 3\n170\n");
    }

    @Test
    void anInteractiveQsubRunsInASlot() {
        assertThat(shell("interactive", "echo 'echo \"is $PBS_ENVIRONMENT $PBS_NP\"; exit' | qsub -I -l nodes=1:ppn=3")
                        .ok())
                .contains("is PBS_INTERACTIVE 3");
    }

    @Test
    void aSlurmScriptInheritsItsSurroundingsAndCanSrun() {
        assertThat(shell("slurm", """
                cat >job <<'END'
                #!/bin/bash
                #SBATCH -J fit -n 3 -c 2 --mem=200M -a 7 -o %x-%4a.out
                echo "${PWD##*/} $MINE $SLURM_ARRAY_TASK_ID $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $SLURM_JOB_NODELIST"
                srun sh -c 'echo task $SLURM_PROCID of $SLURM_NTASKS' | sort
                srun -n2 --label sh -c 'exit $((SLURM_PROCID * 5))' 2>/dev/null || echo "status $?"
                srun -n1 -o step sh -c 'echo a; echo b >&2'; paste -s step
                END
                MINE=kept drover job submit --wait job >/dev/null
                printf '#!/bin/sh\\n#SBATCH -t 1\\nsrun echo plain >&2' >other
                cat fit-0007.out "slurm-$(drover job submit --wait other).out"
                """).ok())
                .isEqualTo("slurm kept 7 2 200 local\ntask 0 of 3\ntask 1 of 3\ntask 2 of 3\nstatus 5\na\tb\nplain\n");
    }

    private static final String CONDOR = """
            mkdir -p data/deep out; echo one >data/deep/a; echo stdin >in; head -c 3000000 /dev/urandom >big
            printf '#!/bin/sh\\n[ "$PWD" = "$_CONDOR_SCRATCH_DIR" ] && cat - deep/a >"made $1" && cp big copy$1 && grep ProcId $_CONDOR_JOB_AD; echo $OMP_NUM_THREADS >&2' >run
            cat >job <<'END'
            executable = run
            arguments = $(Process)
            input = in
            output = out/$(Cluster).$(Process)
            error = err$(Process)
            request_cpus = 2
            transfer_input_files = data/, big
            transfer_output_remaps = "copy1 = out/moved"
            queue 2
            END
            """;

    private static final String CONDOR_RESULTS = """
            cat 'made 1' out/$id.1 err0; cmp big copy0; cmp big out/moved; ls -A | tr '\\n' ,
            """;

    private static final String CONDOR_EXPECTED =
            "stdin\none\nProcId = 1\n2\nbig,copy0,data,err0,err1,in,job,made 0,made 1,out,run,";

    @Test
    void htcondorsFilesComeHomeByThemselvesOnTheMachineThatSentThem() {
        String id = shell("condor", CONDOR + "drover job submit job").ok().strip();
        site.api().awaitJob(id, "succeeded");

        assertThat(shell("condor", "id=" + id + "\n" + CONDOR_RESULTS).ok()).isEqualTo(CONDOR_EXPECTED);
    }

    @Test
    void htcondorsFilesTravelThroughTheServerFromAnotherMachine() {
        // The host finds nothing where the job was submitted, and takes that for another machine.
        String id = shell("far", CONDOR + """
                drover job submit --dry-run job | python3 -c 'import json, sys; s = json.load(sys.stdin)[0]; s["origin"]["host"] = "elsewhere"; print(json.dumps(s))' >../far.json
                drover job submit --hold ../far.json; mv ../far ../away""").ok().strip();
        site.drover("job", "release", id).ok();
        site.api().awaitJob(id, "succeeded");

        assertThat(shell(".", "mv away far; cd far; id=" + id + "; drover job fetch $id >&2\n" + CONDOR_RESULTS)
                        .ok())
                .isEqualTo(CONDOR_EXPECTED);
        assertThat(site.api().list("/v1/jobs/" + id + "/parcels")).isEmpty();
    }

    @Test
    void aMissingInputOrOutputIsNamed() {
        assertThat(shell(
                                "missing",
                                "printf 'executable=/bin/true\\ntransfer_input_files=absent\\nqueue' | drover job submit -")
                        .err())
                .contains("absent does not exist");
        Result run = shell(
                "missing",
                "printf 'executable=/bin/true\\ntransfer_output_files=never\\nqueue' | drover job submit --wait -");
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("it made no never");
    }

    @Test
    void snakemakeRunsAWorkflowAndCancelsOne() {
        assertThat(shell("snake", """
                cat >Snakefile <<'END'
                rule all:
                    input: "sum"
                rule part:
                    output: "part{n}"
                    shell: "echo {wildcards.n} $PBS_ENVIRONMENT >{output}"
                rule sum:
                    input: "part1", "part2"
                    output: "sum"
                    shell: "cat {input} >{output}"
                rule endless:
                    output: "never"
                    shell: "echo $DROVER_JOB_ID >began; sleep 600"
                END
                CI=true snakemake -q --cluster qsub --jobs 2 >&2; cat sum
                # The tests may have been started in the background, which ignores the signal.
                CI=true env --default-signal=INT snakemake -q --cluster qsub --cluster-cancel qdel --jobs 1 never >&2 &
                for _ in $(seq 1000); do [[ -s began ]] && break; sleep 0.1; done
                kill -INT $!; wait $! || true""").ok()).isEqualTo("1 PBS_BATCH\n2 PBS_BATCH\n");
        site.api().awaitJob(Site.read(site.scratch.resolve("snake/began")).strip(), "cancelled");
    }
}
