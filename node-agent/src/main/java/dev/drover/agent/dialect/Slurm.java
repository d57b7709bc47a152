package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Origin;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Slurm's ways. */
record Slurm(JobContext context, Origin origin) implements Dialect {
    private static final Pattern PLACEHOLDER = Pattern.compile("%(\\d{0,2})([%AabJjNnstux])");

    /** What Slurm gives for the index of a job that is in no array. */
    private static final String NO_INDEX = "4294967294";

    @Override
    public @Nullable Output stdout() {
        String usual = context.index() == null ? "slurm-%j.out" : "slurm-%A_%a.out";
        return context.isInteractive()
                ? null
                : expanded(requireNonNullElse(context.spec().stdout(), usual));
    }

    @Override
    public @Nullable Output stderr() {
        return expanded(context.spec().stderr());
    }

    private @Nullable Output expanded(@Nullable String path) {
        if (path == null || path.contains("\\")) {
            return Output.file(path == null ? null : path.replace("\\", ""));
        }
        return Output.file(Placeholders.fill(PLACEHOLDER, path, found -> {
            String value = switch (found.group(2)) {
                case "A" -> context.number();
                case "a" -> requireNonNullElse(context.index(), NO_INDEX);
                case "b" -> Long.toString(Long.parseLong(requireNonNullElse(context.index(), NO_INDEX)) % 10);
                case "j", "J" -> jobId();
                case "N" -> context.host();
                case "n", "t" -> "0";
                case "s" -> "batch";
                case "u" -> context.order().owner();
                case "x" -> name();
                default -> "%";
            };
            int width = found.group(1).isEmpty() || !value.matches("\\d+")
                    ? 0
                    : Math.min(10, Integer.parseInt(found.group(1)));
            return "0".repeat(Math.max(0, width - value.length())) + value;
        }));
    }

    /** Scripts name files by it, so each member needs its own. This is how Slurm's commands write one. */
    private String jobId() {
        return context.id().replace('.', '_');
    }

    private String name() {
        return requireNonNullElse(context.spec().name(), "sbatch");
    }

    private int tasks() {
        return Math.max(requireNonNullElse(origin.tasks(), 1), context.spec().nodeCount());
    }

    @Override
    public OptionalLong ranksOnEachHost() {
        int nodes = context.spec().nodeCount();
        return OptionalLong.of((tasks() + nodes - 1) / nodes);
    }

    @Override
    public void addVariables(Map<String, String> variables) {
        JobSpec spec = context.spec();
        int nodes = spec.nodeCount();
        String hosts = String.join(",", context.order().hosts());
        Map<String, @Nullable Object> own = new LinkedHashMap<>();
        own.put("JOB_ID", jobId());
        own.put("JOBID", jobId());
        own.put("JOB_NAME", name());
        own.put("JOB_USER", context.order().owner());
        own.put("JOB_ACCOUNT", origin.account());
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
        own.put(
                "TASKS_PER_NODE",
                IntStream.range(0, nodes)
                        .mapToObj(node -> Integer.toString((tasks() + nodes - 1 - node) / nodes))
                        .collect(Collectors.joining(",")));
        own.put("CPUS_PER_TASK", origin.cpusPerTask());
        own.put("CPUS_ON_NODE", context.wholeCpus());
        own.put("JOB_CPUS_PER_NODE", context.wholeCpus() + (nodes == 1 ? "" : "(x" + nodes + ")"));
        own.put("MEM_PER_NODE", spec.memoryBytes() == null ? null : spec.memoryBytes() >> 20);
        own.put("GPUS_ON_NODE", context.gpus().isEmpty() ? null : context.gpus().size());
        own.put(
                "RESTART_COUNT",
                context.order().attempt().number() == 1
                        ? null
                        : context.order().attempt().number() - 1);
        own.put("NODEID", Math.max(0, context.order().hosts().indexOf(context.host())));
        own.put("PROCID", 0);
        own.put("LOCALID", 0);
        own.forEach((name, value) ->
                variables.compute("SLURM_" + name, (same, stale) -> value == null ? null : value.toString()));
        variables.put("SLURMD_NODENAME", context.host());
        variables.merge("PATH", context.libexec().resolve("slurm").toString(), (path, srun) -> srun + ":" + path);
    }
}
