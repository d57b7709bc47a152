package dev.drover.cli.slurm;

import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.ShellWords;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.List;

/** The spelling of sbatch's options. */
public final class SbatchOptions {
    public static final LongOptions.Table TABLE = new LongOptions.Table(
            "sbatch",
            "A:account= acctg-freq= a:array= batch= bb= bbf= b:begin= D:chdir= cluster= cluster-constraint= M:clusters= comment= C:constraint= "
                    + "container= contiguous S:core-spec= cores-per-socket= cpu-freq= cpus-per-gpu= c:cpus-per-task= deadline= delay-boot= d:dependency= m:distribution= e:error= x:exclude= "
                    + "exclusive? export= export-file= B:extra-node-info= get-user-env? gid= gpu-bind= gpu-freq= G:gpus= gpus-per-node= gpus-per-socket= gpus-per-task= gres= gres-flags= "
                    + "hint= H:hold ignore-pbs i:input= J:job-name= kill-on-invalid-dep= L:licenses= mail-type= mail-user= mcs-label= mem= mem-bind= mem-per-cpu= mem-per-gpu= mincpus= "
                    + "network= nice? k:no-kill? no-requeue F:nodefile= w:nodelist= N:nodes= n:ntasks= ntasks-per-core= ntasks-per-gpu= ntasks-per-node= ntasks-per-socket= open-mode= "
                    + "o:output= O:overcommit s:oversubscribe parsable p:partition= prefer= priority= profile= propagate? q:qos= Q:quiet reboot requeue reservation= signal= "
                    + "sockets-per-node= spread-job switches= tasks-per-node= test-only thread-spec= threads-per-core= t:time= time-min= tmp= uid= use-min-nodes v:verbose W:wait "
                    + "wait-all-nodes= wckey= workdir= wrap= V:version h:help usage");

    private static final String VARIABLES =
            "WCKEY=wckey CLUSTERS=clusters ACCOUNT=account ARRAY_INX=array CONSTRAINT=constraint ERROR=error EXCLUSIVE=exclusive EXPORT=export GPUS=gpus GPUS_PER_NODE=gpus-per-node "
                    + "GPUS_PER_TASK=gpus-per-task GRES=gres INPUT=input JOB_NAME=job-name MEM_PER_CPU=mem-per-cpu MEM_PER_GPU=mem-per-gpu MEM_PER_NODE=mem NO_REQUEUE=no-requeue "
                    + "OPEN_MODE=open-mode OUTPUT=output PARTITION=partition QOS=qos REQUEUE=requeue RESERVATION=reservation SIGNAL=signal TIMELIMIT=time";

    private SbatchOptions() {}

    static List<Directive> parse(ScriptHead.Line line) {
        LongOptions found = TABLE.parse(ShellWords.split(line.text(), line.number(), true), line.number(), true);
        if (!found.operands().isEmpty()) {
            String word = found.operands().get(0);
            throw new Fault(
                    line.number(),
                    "'" + Checks.shortened(word) + "' belongs to no option. "
                            + (word.matches("hetjob|packjob")
                                    ? "A job's tasks are all alike: submit each part by itself."
                                    : "Quote a value that has blanks, and put none around =."));
        }
        return found.options();
    }

    /** What the SBATCH_ variables say. */
    static List<Directive> of(Environment environment) {
        List<Directive> options = new ArrayList<>();
        for (String pair : VARIABLES.split(" ", -1)) {
            String value = environment.get("SBATCH_" + pair.substring(0, pair.indexOf('=')));
            if (value != null) {
                options.add(new Directive("--" + pair.substring(pair.indexOf('=') + 1), value, 0));
            }
        }
        return options;
    }
}
