package dev.drover.agent.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.dialect.Dialect;
import dev.drover.agent.dialect.JobContext;
import dev.drover.agent.host.Cgroups;
import dev.drover.agent.host.Hardware;
import dev.drover.agent.host.JobCgroups;
import dev.drover.agent.job.container.ContainerPlan;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.state.KnownAccounts;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.job.transfer.Undelivered;
import dev.drover.protocol.Json;
import dev.drover.protocol.Resources;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.api.job.EventLog;
import dev.drover.protocol.api.job.JobSignal;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Origin;
import dev.drover.protocol.api.job.ProcessLimits;
import dev.drover.protocol.api.job.TimeSignal;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns a start order into the plan that a supervisor follows. */
final class JobPlanner {
    private static final String PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    /** What describes the place that a job was submitted from, which may have been another job. */
    private static final Pattern NOT_INHERITED = Pattern.compile(
            "TMPDIR|USER|LOGNAME|HOSTNAME|PWD|OLDPWD|SHLVL|_|CUDA_VISIBLE_DEVICES|SLURM_(STEP|PROCID|LOCALID|TASK_PID).*|DROVER_STEP_FILE|PMI_(FD|RANK|SIZE)|PMIX_(?!MCA_).*|(OMPI|PRTE)_MCA_.*_default_hostfile|HYDRA_HOST_FILE");

    private static final int MOST_LINES_A_HOST = 4096;

    private final JobSettings settings;
    private final Cgroups cgroups;
    private final Confinement confinement;
    private final Undelivered undelivered;
    private final String ownAccount = System.getProperty("user.name");
    private final String machine = Hardware.hostName();
    private final SecureRandom random = new SecureRandom();
    private final KnownAccounts knownAccounts;
    private final Supplier<String> address;

    JobPlanner(
            JobSettings settings,
            Cgroups cgroups,
            Confinement confinement,
            Undelivered undelivered,
            KnownAccounts knownAccounts,
            Supplier<String> address) {
        this.address = address;
        this.knownAccounts = knownAccounts;
        this.undelivered = undelivered;
        this.settings = settings;
        this.cgroups = cgroups;
        this.confinement = confinement;
    }

    /**
     * Throws, in words for the user, {@link IllegalArgumentException} if the job cannot run anywhere, and
     * {@link IllegalStateException} if it cannot run here.
     */
    JobRecord plan(Order.StartJob order, Collection<LiveJob> others) throws IOException {
        JobSpec spec = order.spec();
        String name = JobStore.name(order.attempt());
        Confinement.Share own = confinement.choose(spec.needs(), others);
        Path tmpDir = tmpPath(name);
        Path nodeFile = ownFile(tmpDir);

        JobContext context = new JobContext(
                order,
                settings.environment()
                        .getOrDefault(JobSettings.HOST_VARIABLE, order.hosts().get(0)),
                tmpDir,
                nodeFile,
                own.gpus(),
                settings.supervisor().resolveSibling("../bin").normalize(),
                () -> ownFile(tmpDir));
        Dialect dialect = Dialect.of(context);
        List<Long> ranks = dialect.ranksOnEachHost().orElseGet(context::cpusOnEachHost);
        JobRecord plan = JobRecord.of(order.attempt())
                .add("owner", order.owner())
                .add("ownAccount", order.owner().equals(ownAccount) ? "yes" : null)
                .add("knownAccount", knownAccounts.has(order.owner()) ? "yes" : null)
                .add("ordinaryOnly", Boolean.TRUE.equals(order.ordinaryOnly()) ? "yes" : null)
                .add("umask", requireNonNullElse(spec.umask(), "077"))
                .add("tmpDir", tmpDir)
                .add("privateShm", namesSharedMemory(spec) ? null : "yes")
                .add("walltimeSeconds", spec.walltimeSeconds())
                .add("memoryBytes", spec.memoryBytes())
                .add("maxProcesses", settings.maxProcesses())
                .add("interactive", Boolean.TRUE.equals(spec.interactive()) ? "yes" : null)
                .add("sessionMillis", settings.sessionTimeout().toMillis())
                .add("nodeFile", nodeFile)
                // A line for each rank is the one form that both Open MPI and MPICH read.
                .add(
                        "nodes",
                        IntStream.range(0, ranks.size())
                                .mapToObj(place -> (context.shares().get(place).host() + "\n")
                                        .repeat((int) Math.min(MOST_LINES_A_HOST, ranks.get(place))))
                                .collect(Collectors.joining()))
                .add("keeper", Boolean.TRUE.equals(order.keeper()) ? "yes" : null)
                .add("group", spec.group())
                .add("append", Boolean.TRUE.equals(spec.append()) ? "yes" : null)
                .add("stopSignal", spec.stopSignal() == null ? null : new JobSignal(spec.stopSignal(), null).number());
        TimeSignal warning = spec.signal();
        if (warning != null) {
            plan.add("warnSignal", warning.sent().number())
                    .add("warnWhom", warning.sent().whom())
                    .add("warnSeconds", warning.beforeSeconds());
        }
        if (spec.eventLog() != null) {
            plan.add("eventLog", spec.eventLog())
                    .add("eventJob", EventLog.job(order.attempt().workload().id()))
                    .add("eventHost", context.host())
                    .add("exitRules", spec.onExitHold() != null || spec.onExitRemove() != null ? "yes" : null)
                    .add(
                            "retriesLeft",
                            order.attempt().number() <= requireNonNullElse(spec.retries(), 0) ? "yes" : null);
        }
        ProcessLimits limits = spec.limits();
        if (limits != null) {
            plan.add("stackBytes", limits.stackBytes())
                    .add("lockedMemoryBytes", limits.lockedMemoryBytes())
                    .add("openFiles", limits.openFiles())
                    .add("coreBytes", limits.coreBytes());
        }
        FilesPlan.add(plan, spec, dialect, tmpDir, machine);
        if (spec.transfer() != null) {
            plan.add("host", context.host()).add("undelivered", undelivered.placeFor(order.owner(), order.attempt()));
        }
        order.hosts().forEach(host -> plan.add("node", host));

        spec.leaseUses().forEach(use -> plan.add("lease", Json.write(use)));
        // Anyone can list cgroups, so the name must not give away that of the TMPDIR.
        String cgroup = tmpPath(name).getFileName().toString();
        addCgroups(plan, cgroups.forJob(cgroup, spec.needs(), settings.maxProcesses()));
        confinement.add(plan, own, cgroup);
        Map<String, String> variables = environment(context, dialect, ranks.get(context.place()));
        confinement.addVariables(variables, own);
        List<String> wrapper = ContainerPlan.add(plan, variables, context, dialect.hasSteps(), settings.containers());
        addProgram(plan, spec, dialect, tmpDir, wrapper);
        if (dialect.hasSteps()) {
            Path file = ownFile(tmpDir);
            byte[] key = new byte[32];
            random.nextBytes(key);
            StepsPlan.add(
                    plan, context, ranks, file, address.get(), HexFormat.of().formatHex(key));
            variables.put(StepsPlan.FILE_VARIABLE, file.toString());
        }
        variables.forEach((variable, value) -> plan.add("env", variable + "=" + value));
        if (settings.hooks().any()) {
            addHooks(plan, context);
        }
        return plan;
    }

    /** They may run as root, so they get nothing that the user wrote. */
    private void addHooks(JobRecord plan, JobContext context) {
        Order.StartJob order = context.order();
        String id = order.attempt().workload().id();
        Resources needs = order.spec().needs();
        plan.add("prologue", settings.hooks().prologue())
                .add("epilogue", settings.hooks().epilogue())
                .add("hookMillis", settings.hooks().timeout().toMillis())
                .add("hookEnv", "PATH=" + PATH)
                .add("hookEnv", "DROVER_JOB_ID=" + id)
                .add("hookEnv", context.index() == null ? null : "DROVER_ARRAY_INDEX=" + context.index())
                .add("hookEnv", "DROVER_JOB_ATTEMPT=" + order.attempt().number())
                .add("hookEnv", "DROVER_JOB_OWNER=" + order.owner())
                .add(
                        "hookEnv",
                        "DROVER_JOB_CPUS="
                                + BigDecimal.valueOf(needs.cpus().millis(), 3)
                                        .stripTrailingZeros()
                                        .toPlainString())
                .add("hookEnv", "DROVER_JOB_MEMORY_BYTES=" + needs.memoryBytes())
                .add("hookEnv", "DROVER_JOB_GPUS=" + Confinement.listed(context.gpus()))
                .add("hookEnv", "DROVER_JOB_TMPDIR=" + context.tmpDir());
    }

    /** A /dev/shm of the job's own would hide such files from it, or take them away when it ends. */
    private boolean namesSharedMemory(JobSpec spec) {
        String scratch;
        try {
            scratch = settings.tmpDir().toRealPath().toString();
        } catch (IOException e) {
            scratch = null; // The supervisor says what is wrong with it.
        }
        return Stream.of(scratch, spec.workDir(), spec.stdin(), spec.stdout(), spec.stderr())
                .anyMatch(path -> path != null && (path + "/").startsWith("/dev/shm/"));
    }

    /** In the TMPDIR, where no cleaner reaches it, and hidden from the job's own {@code *}. */
    private Path ownFile(Path tmpDir) {
        return tmpDir.resolve(".drover-" + HexFormat.of().toHexDigits(random.nextLong()));
    }

    /** Other users share the directory, so they must not be able to guess the name. */
    private Path tmpPath(String name) {
        return settings.tmpDir().resolve("drover-" + name + "-" + HexFormat.of().toHexDigits(random.nextLong()));
    }

    private static void addCgroups(JobRecord plan, JobCgroups cgroups) {
        plan.add("cgroup2", cgroups.unified());
        cgroups.legacy().forEach(cgroup -> plan.add("cgroup1", cgroup));
        cgroups.settings().forEach((file, value) -> plan.add("set", value + " " + file));
        cgroups.counters().forEach(file -> plan.add("count", file));
    }

    /** @param wrapper what comes before the user's program. Drover's own, which only hold the slot, stay on the host */
    private void addProgram(JobRecord plan, JobSpec spec, Dialect dialect, Path tmpDir, List<String> wrapper) {
        List<String> arguments = new ArrayList<>(requireNonNullElse(spec.command(), List.of()));
        if (spec.origin() != null
                && Boolean.TRUE.equals(spec.origin().allocation())
                && arguments.equals(Origin.ALLOCATION_COMMAND)) {
            arguments.set(
                    0, settings.supervisor().resolveSibling(arguments.get(0)).toString());
        } else if (!plan.has("keeper")) {
            arguments.addAll(0, wrapper);
        }
        if (spec.script() != null) {
            Script script = new Script(spec.script());
            Path file = ownFile(tmpDir);
            List<String> interpreter = script.interpreter(dialect.shell());
            plan.add("script", script.text()).add("scriptFile", file);
            // A login shell's profile is the host's, and would undo the image's environment.
            arguments.addAll(wrapper.isEmpty() ? dialect.runner(interpreter) : interpreter);
            arguments.add(file.toString());
            arguments.addAll(requireNonNullElse(spec.args(), List.of()));
        }
        arguments.forEach(argument -> plan.add("arg", argument));
    }

    /** The supervisor adds HOME, which it looks up with the account. */
    private Map<String, String> environment(JobContext context, Dialect dialect, long ranks) {
        Order.StartJob order = context.order();
        Path nodeFile = context.nodeFile();
        Map<String, String> variables = new TreeMap<>(Map.of(
                "PATH",
                PATH,
                "USER",
                order.owner(),
                "LOGNAME",
                order.owner(),
                "TMPDIR",
                context.tmpDir().toString()));
        Origin origin = order.spec().origin();
        if (origin != null) {
            requireNonNullElse(origin.env(), Map.<String, String>of()).forEach((variable, value) -> {
                if (!NOT_INHERITED.matcher(variable).matches()) {
                    variables.put(variable, value);
                }
            });
            variables.putAll(MpiVariables.ofNoOtherSystem(ranks));
        }
        variables.putAll(settings.environment());
        if (order.hosts().size() > 1) {
            variables.putAll(MpiVariables.of(nodeFile, context.bin().resolve("drover-rsh")));
        }
        variables.putAll(requireNonNullElse(order.spec().env(), Map.of()));
        // These win over the spec's, which may be a copy of another job's whole environment.
        dialect.addVariables(variables);
        variables.put("DROVER_JOB_ID", order.attempt().workload().id());
        variables.put("DROVER_NODEFILE", nodeFile.toString());
        variables.put("DROVER_NODES", Integer.toString(order.hosts().size()));
        variables.compute(
                JobSettings.HOST_VARIABLE,
                (variable, stale) -> settings.environment().get(variable));
        variables.compute("DROVER_ARRAY_INDEX", (variable, stale) -> context.index());
        return variables;
    }
}
