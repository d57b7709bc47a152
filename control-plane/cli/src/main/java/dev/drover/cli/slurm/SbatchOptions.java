package dev.drover.cli.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.ShellWords;
import dev.drover.protocol.Suggestions;
import dev.drover.protocol.api.Checks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** The spelling of sbatch's options. Each comes out under its whole long name. */
final class SbatchOptions {
    /** A letter, if it has one; then its name; then = if it needs a value, or ? if it may have one. */
    private static final List<String> ALL = List.of(
            ("A:account= acctg-freq= a:array= batch= bb= bbf= b:begin= D:chdir= cluster-constraint= M:clusters= comment= C:constraint= "
                            + "container= contiguous S:core-spec= cores-per-socket= cpu-freq= cpus-per-gpu= c:cpus-per-task= deadline= delay-boot= d:dependency= m:distribution= e:error= x:exclude= "
                            + "exclusive? export= export-file= B:extra-node-info= get-user-env? gid= gpu-bind= gpu-freq= G:gpus= gpus-per-node= gpus-per-socket= gpus-per-task= gres= gres-flags= "
                            + "hint= H:hold ignore-pbs i:input= J:job-name= kill-on-invalid-dep= L:licenses= mail-type= mail-user= mcs-label= mem= mem-bind= mem-per-cpu= mem-per-gpu= mincpus= "
                            + "network= nice? k:no-kill? no-requeue F:nodefile= w:nodelist= N:nodes= n:ntasks= ntasks-per-core= ntasks-per-gpu= ntasks-per-node= ntasks-per-socket= open-mode= "
                            + "o:output= O:overcommit s:oversubscribe parsable p:partition= prefer= priority= profile= propagate? q:qos= Q:quiet reboot requeue reservation= signal= "
                            + "sockets-per-node= spread-job switches= tasks-per-node= test-only thread-spec= threads-per-core= t:time= time-min= tmp= uid= use-min-nodes v:verbose W:wait "
                            + "wait-all-nodes= wckey= workdir= wrap=")
                    .split(" "));

    private static final String VARIABLES =
            "ACCOUNT=account ARRAY_INX=array CONSTRAINT=constraint ERROR=error EXCLUSIVE=exclusive EXPORT=export GPUS=gpus GPUS_PER_NODE=gpus-per-node "
                    + "GPUS_PER_TASK=gpus-per-task GRES=gres INPUT=input JOB_NAME=job-name MEM_PER_CPU=mem-per-cpu MEM_PER_GPU=mem-per-gpu MEM_PER_NODE=mem NO_REQUEUE=no-requeue "
                    + "OPEN_MODE=open-mode OUTPUT=output PARTITION=partition QOS=qos REQUEUE=requeue RESERVATION=reservation SIGNAL=signal TIMELIMIT=time";

    private SbatchOptions() {}

    static List<Directive> parse(ScriptHead.Line line) {
        List<Directive> options = new ArrayList<>();
        Deque<String> rest = new ArrayDeque<>(ShellWords.split(line.text(), line.number(), true));
        for (String word = rest.poll(); word != null; word = rest.poll()) {
            ShellWords.refuseTypographicDash(word, line.number());
            if (!word.matches("(?s)--?[^-].*")) {
                throw new Fault(
                        line.number(),
                        "'" + Checks.shortened(word) + "' belongs to no option. "
                                + (word.matches("hetjob|packjob")
                                        ? "A job's hosts are all alike: submit each part by itself."
                                        : "Quote a value that has blanks, and put none around =."));
            }
            boolean isLong = word.startsWith("--");
            int end = !isLong ? 2 : word.contains("=") ? word.indexOf('=') : word.length();
            String entry = isLong ? byName(word.substring(2, end), line.number()) : byLetter(word, line.number());
            String attached = end == word.length() ? null : word.substring(isLong ? end + 1 : end);
            Directive option = new Directive("--" + name(entry), requireNonNullElse(attached, ""), line.number());
            if (entry.endsWith("=")) {
                String value = attached == null ? rest.poll() : attached;
                if (value == null || value.isEmpty()) {
                    throw new Fault(line.number(), option.name() + " needs a value. Give one, with no blank after =.");
                }
                option = option.part(option.name(), value);
            } else if (attached != null && !entry.endsWith("?")) {
                if (isLong) {
                    throw option.invalid("It takes no value.");
                }
                rest.push("-" + attached);
                option = option.part(option.name(), "");
            }
            options.add(option);
        }
        return options;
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

    private static String name(String entry) {
        int end = entry.length() - (entry.endsWith("=") || entry.endsWith("?") ? 1 : 0);
        return entry.substring(entry.indexOf(':') + 1, end);
    }

    private static String byLetter(String word, int line) {
        return ALL.stream()
                .filter(entry -> entry.startsWith(word.charAt(1) + ":"))
                .findFirst()
                .orElseThrow(() -> new Fault(
                        line,
                        "sbatch has no option " + Checks.shortened(word) + ". A long one starts with two hyphens."));
    }

    /** Any beginning that only one name has will do. */
    private static String byName(String typed, int line) {
        String wanted = typed.toLowerCase(Locale.ROOT);
        List<String> begun =
                ALL.stream().filter(entry -> name(entry).startsWith(wanted)).toList();
        if (!begun.isEmpty() && (begun.size() == 1 || name(begun.get(0)).equals(wanted))) {
            return begun.get(0);
        }
        throw new Fault(
                line,
                begun.isEmpty()
                        ? "sbatch has no option --" + Checks.shortened(typed) + ". "
                                + Suggestions.closest(
                                                wanted,
                                                ALL.stream()
                                                        .map(SbatchOptions::name)
                                                        .toList())
                                        .map(near -> "Did you mean --" + near + "?")
                                        .orElse("Correct it, or leave it out.")
                        : "--" + typed + " could be --" + name(begun.get(0)) + " or --" + name(begun.get(1))
                                + ". Write it out.");
    }
}
