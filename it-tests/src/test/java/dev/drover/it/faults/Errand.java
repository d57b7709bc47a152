package dev.drover.it.faults;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A job that leaves marks, from which its {@link Run}s are read. Its name is its client's own, and is unique.
 *
 * @param ignoresTerm otherwise it checkpoints on TERM, and exits 0
 * @param parent the errand that must succeed first, or null
 */
public record Errand(
        String name, Work work, double cpus, int millis, int exitCode, boolean ignoresTerm, String parent) {
    /**
     * The network namespace says which host it is truly on, and a lock whether another copy is truly alive. The file
     * {@code enough} lets long jobs finish early.
     */
    static final String PROGRAM = """
            #!/bin/bash
            dir=$1 name=$2 steps=$3 seconds=$4 status=$5 on_term=$6
            host=$(readlink /proc/self/ns/net) || exit
            mark() { echo "$1 $name $DROVER_JOB_ID $$ $host $EPOCHREALTIME" >> "$dir/marks"; }
            checkpoint() { trap '' TERM; mark checkpointed; exit 0; }
            exec 9>> "$dir/locks/$DROVER_JOB_ID"
            flock --nonblock --conflict-exit-code 9 9
            case $? in 0) mark started ;; 9) mark overlapped ;; *) exit 99 ;; esac
            if [[ $on_term == ignore ]]; then trap '' TERM; else trap checkpoint TERM; fi
            for ((step = 0; step < steps; step++)); do
              sleep "$seconds" 9>&- || checkpoint
              [[ -e $dir/enough ]] && break
            done
            trap '' TERM
            [[ -e input ]] && echo "result of $(< input)" > result
            mark finished
            exit "$status"
            """;

    /** One that is meant to succeed, and checkpoints. */
    public Errand(String name, Work work, int millis) {
        this(name, work, 1, millis, 0, false, null);
    }

    public Errand after(String other) {
        return new Errand(name, work, cpus, millis, exitCode, ignoresTerm, other);
    }

    /** What its output file holds, if its input arrived. */
    String result() {
        return "result of " + name + "\n";
    }

    private String arguments(Path dir) {
        int steps = Math.max(1, millis / 1000);
        return String.join(
                " ",
                dir.toString(),
                name,
                Integer.toString(steps),
                Double.toString(millis / 1000.0 / steps),
                Integer.toString(exitCode),
                ignoresTerm ? "ignore" : "checkpoint");
    }

    /** For the API, without what needs an earlier answer: its parent's id, or its input's checksum. */
    Map<String, Object> spec(Path dir) {
        Map<String, Object> spec = new HashMap<>(Map.of(
                "name",
                name,
                "cpus",
                cpus,
                "workDir",
                dir.toString(),
                "command",
                List.of((dir + "/errand " + arguments(dir)).split(" ", -1))));
        spec.putAll(
                switch (work) {
                    case RERUNNABLE -> Map.of("rerunnable", true);
                    case RETRIED -> Map.of("retries", work.retries(), "retryDelaySeconds", 1);
                    case ARRAY -> Map.of("array", Map.of("indices", "1-" + work.members()));
                    default -> Map.of();
                });
        return spec;
    }

    /** For the CLI, which is to read it from the errand's own directory in {@code dir}. */
    String file(Path dir) {
        String text = switch (work) {
            case SLURM -> """
                        #!/bin/sh
                        #SBATCH --job-name=%1$s --chdir=%2$s/%1$s
                        exec %2$s/errand %3$s
                        """;
            // With its own PATH it gets no login shell, and so is never killed inside the profile of whoever runs the
            // tests.
            case PBS -> """
                        #!/bin/sh
                        #PBS -v PATH=/usr/bin:/bin -N %1$s -d %2$s/%1$s -j oe -o %2$s/%1$s/output
                        exec %2$s/errand %3$s
                        """;
            case HTCONDOR -> """
                        batch_name = %1$s
                        initialdir = %2$s/%1$s
                        executable = %2$s/errand
                        arguments = %3$s
                        should_transfer_files = YES
                        transfer_input_files = input
                        queue
                        """;
            default -> throw new IllegalStateException(work + " has no file");
        };
        return text.formatted(name, dir, arguments(dir));
    }
}
