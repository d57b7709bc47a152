package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.job.BatchSystem;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Origin;
import dev.drover.protocol.api.job.Placeholders;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Torque's ways, and those of PBS Pro that do not clash with them. */
final class Torque implements Dialect {
    private static final Pattern VARIABLE = Pattern.compile("\\$(?:\\{(\\w+)}|(\\w+))");
    private static final Pattern BOURNE = Pattern.compile(".*/(ba|da|k|z)?sh");

    private final JobContext context;
    private final Origin origin;
    private final JobSpec spec;
    private final Path gpuFile;

    Torque(JobContext context, Origin origin) {
        this.context = context;
        this.origin = origin;
        spec = context.spec();
        gpuFile = context.scratch().get();
    }

    @Override
    public @Nullable Output stdout() {
        return origin.join() == Origin.Stream.STDERR ? output(spec.stderr(), 'e') : output(spec.stdout(), 'o');
    }

    @Override
    public @Nullable Output stderr() {
        return origin.join() == null ? output(spec.stderr(), 'e') : null;
    }

    private @Nullable Output output(@Nullable String written, char letter) {
        if (context.isInteractive()) {
            return null;
        }
        String member = context.index() == null ? "" : "-" + context.index();
        String usual = name().replace('/', '_') + "." + letter + context.number() + member;
        String path = expanded(requireNonNullElse(written, "./"));
        String whole = path.startsWith("/") ? path : origin.dir() + "/" + path;
        if (whole.endsWith("/")) {
            return Output.file(whole + usual);
        }
        // PBS Pro's placeholder names the member by itself.
        boolean named = whole.equals("/dev/null") || whole.contains("^array_index^");
        return new Output(
                whole.replace("^array_index^", requireNonNullElse(context.index(), "0")), usual, named ? "" : member);
    }

    private String expanded(String path) {
        Map<String, String> known = new HashMap<>(requireNonNullElse(origin.env(), Map.of()));
        known.putAll(requireNonNullElse(spec.env(), Map.of()));
        known.put("USER", context.order().owner());
        known.put("LOGNAME", context.order().owner());
        Optional.ofNullable(known.get("PBS_O_HOME")).ifPresent(home -> known.putIfAbsent("HOME", home));
        addVariables(known);
        return Placeholders.fill(
                VARIABLE,
                path,
                found -> known.getOrDefault(found.group(found.group(1) == null ? 2 : 1), found.group()));
    }

    private String name() {
        return requireNonNullElse(spec.name(), "STDIN");
    }

    @Override
    public void addVariables(Map<String, String> variables) {
        String index = context.index();
        Map<String, @Nullable Object> own = new LinkedHashMap<>();
        own.put("JOBID", BatchSystem.torqueId(context.id()));
        own.put("JOBNAME", index == null ? name() : name() + "-" + index);
        own.put("ARRAYID", index);
        own.put("ARRAY_INDEX", index);
        own.put("ARRAY_ID", index == null ? null : context.number() + "[]." + BatchSystem.TORQUE_SERVER);
        own.put("ENVIRONMENT", context.isInteractive() ? "PBS_INTERACTIVE" : "PBS_BATCH");
        own.put("QUEUE", spec.queueName());
        own.put("ACCOUNT", context.account());
        own.put("SERVER", BatchSystem.TORQUE_SERVER);
        own.put("NODEFILE", context.nodeFile());
        own.put("GPUFILE", gpuFile);
        // Scripts multiply these two, and chunks that share a host still count one by one.
        own.put(
                "NUM_NODES",
                context.shares().stream().mapToInt(HostShare::tasks).sum());
        own.put(
                "NUM_PPN",
                Math.max(
                        1,
                        context.wholeCpus()
                                / context.shares().get(context.place()).tasks()));
        own.put(
                "NP",
                context.cpusOnEachHost().stream().mapToLong(Long::longValue).sum());
        own.put("NODENUM", context.order().hosts().indexOf(context.host()));
        own.put("WALLTIME", spec.walltimeSeconds());
        own.put("O_WORKDIR", origin.dir());
        own.put("O_HOST", origin.host());
        own.put("O_QUEUE", spec.queueName());
        own.forEach((name, value) ->
                variables.compute("PBS_" + name, (same, stale) -> value == null ? null : value.toString()));
        variables.put("SHELL", shell());
        context.putCommandsFirst(variables);
    }

    /** PBS Pro's {@code mpiprocs}. */
    @Override
    public Optional<List<Long>> ranksOnEachHost() {
        return Optional.ofNullable(origin.tasks()).map(context::divided);
    }

    @Override
    public boolean hasSteps() {
        return true;
    }

    /** Only this host's GPUs are known here. */
    @Override
    public Map<Path, String> files() {
        return Map.of(
                gpuFile,
                context.gpus().stream()
                        .map(gpu -> context.host() + "-gpu" + gpu + "\n")
                        .collect(Collectors.joining()));
    }

    @Override
    public String shell() {
        return requireNonNullElse(origin.shell(), "/bin/sh");
    }

    /** Scripts rely on the profile, as for {@code module}. One that brings its own PATH has had that, and would lose its PATH to it. */
    @Override
    public List<String> runner(List<String> interpreter) {
        boolean ownPath = Stream.of(origin.env(), spec.env()).anyMatch(env -> env != null && env.containsKey("PATH"));
        return ownPath || origin.shell() == null || !BOURNE.matcher(shell()).matches()
                ? interpreter
                : Stream.concat(
                                Stream.of(shell(), "-l", "-c", context.commandsFirst() + "exec \"$0\" \"$@\""),
                                interpreter.stream())
                        .toList();
    }
}
