package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.HostList;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Origin;
import dev.drover.protocol.api.job.SlurmPaths;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Slurm's ways. */
record Slurm(JobContext context, Origin origin) implements Dialect {
    private static final Pattern LOGIN_SHELL =
            Pattern.compile("(.*[/ ])?(ba|da|k|z)?sh( -[a-z]+)* (--login|-[a-z]*l[a-z]*)( -[a-z]+)*");

    @Override
    public @Nullable Output stdout() {
        return context.isInteractive()
                ? null
                : Output.file(paths().stdout(context.spec().stdout()));
    }

    @Override
    public @Nullable Output stderr() {
        String path = context.spec().stderr();
        return path == null ? null : Output.file(paths().filledIn(path));
    }

    private SlurmPaths paths() {
        return new SlurmPaths(
                jobId(),
                context.number(),
                context.index(),
                context.host(),
                context.order().owner(),
                name());
    }

    /** A member of an array that 0.1.0 took has no number of its own. */
    private String jobId() {
        return origin.number() != null
                ? origin.number().toString()
                : context.id().replace('.', '_');
    }

    private String name() {
        return requireNonNullElse(context.spec().name(), "sbatch");
    }

    private List<Long> tasks() {
        return context.divided(requireNonNullElse(origin.tasks(), 1));
    }

    @Override
    public Optional<List<Long>> ranksOnEachHost() {
        return Optional.of(tasks());
    }

    @Override
    public boolean hasSteps() {
        return true;
    }

    /** A login shell's profile sets the PATH afresh, so the script is read in after that has been put right. */
    @Override
    public List<String> runner(List<String> interpreter) {
        String line = String.join(" ", interpreter);
        return line.length() < 256 && LOGIN_SHELL.matcher(line).matches()
                ? Stream.concat(interpreter.stream(), Stream.of("-c", context.commandsFirst() + ". \"$0\""))
                        .toList()
                : interpreter;
    }

    /** Such as {@code 4(x2),1}. */
    private static String runs(List<Long> counts) {
        StringJoiner text = new StringJoiner(",");
        for (int first = 0, end = 0; first < counts.size(); first = end) {
            while (end < counts.size() && counts.get(end).equals(counts.get(first))) {
                end++;
            }
            text.add(counts.get(first) + (end - first == 1 ? "" : "(x" + (end - first) + ")"));
        }
        return text.toString();
    }

    @Override
    public void addVariables(Map<String, String> variables) {
        JobSpec spec = context.spec();
        int nodes = context.order().hosts().size();
        String hosts = HostList.compress(context.order().hosts());
        Long perCpu = origin.memoryPerCpuBytes();
        Map<String, @Nullable Object> own = new LinkedHashMap<>();
        own.put("JOB_ID", jobId());
        own.put("JOBID", jobId());
        own.put("JOB_NAME", name());
        own.put("JOB_USER", context.order().owner());
        own.put("JOB_ACCOUNT", context.account());
        own.put("JOB_RESERVATION", spec.reservation());
        own.put(
                "JOB_LICENSES",
                spec.pools() == null
                        ? null
                        : new TreeMap<>(spec.pools())
                                .entrySet().stream()
                                        .map(pool -> pool.getKey() + ":" + pool.getValue())
                                        .collect(Collectors.joining(",")));
        own.put("JOB_PARTITION", spec.queueName());
        own.put("ARRAY_JOB_ID", context.index() == null ? null : context.number());
        own.put("ARRAY_TASK_ID", context.index());
        own.put("SUBMIT_DIR", origin.dir());
        own.put("SUBMIT_HOST", origin.host());
        own.put("JOB_NODELIST", hosts);
        own.put("NODELIST", hosts);
        own.put("JOB_NUM_NODES", nodes);
        own.put("NNODES", nodes);
        own.put("NTASKS", origin.tasks());
        own.put("NPROCS", origin.tasks());
        own.put("TASKS_PER_NODE", runs(tasks()));
        own.put("NTASKS_PER_NODE", origin.tasksPerNode());
        own.put("CPUS_PER_TASK", origin.cpusPerTask());
        own.put("CPUS_ON_NODE", context.wholeCpus());
        own.put("JOB_CPUS_PER_NODE", runs(context.cpusOnEachHost()));
        own.put("MEM_PER_CPU", perCpu == null ? null : perCpu >> 20);
        own.put("CLUSTER_NAME", "drover");
        own.put("JOB_QOS", requireNonNullElse(spec.qos(), "normal"));
        own.put("OPEN_MODE", Boolean.TRUE.equals(spec.append()) ? "a" : null);
        own.put("WCKEY", origin.wckey());
        own.put("GTIDS", 0);
        own.put(
                "JOB_GPUS",
                context.gpus().isEmpty()
                        ? null
                        : context.gpus().stream().map(String::valueOf).collect(Collectors.joining(",")));
        own.put("MEM_PER_NODE", spec.memoryBytes() == null || perCpu != null ? null : spec.memoryBytes() >> 20);
        own.put("GPUS_ON_NODE", context.gpus().isEmpty() ? null : context.gpus().size());
        own.put(
                "RESTART_COUNT",
                context.order().attempt().number() == 1
                        ? null
                        : context.order().attempt().number() - 1);
        own.put("NODEID", context.place());
        own.put("PROCID", 0);
        own.put("LOCALID", 0);
        own.forEach((name, value) ->
                variables.compute("SLURM_" + name, (same, stale) -> value == null ? null : value.toString()));
        variables.put("SLURMD_NODENAME", context.host());
        context.putCommandsFirst(variables);
    }
}
