package dev.drover.protocol.api;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What to run, as the user asked for it. {@link #checked} refuses a bad one and fills in the defaults.
 *
 * @param memoryBytes reserved and enforced; a job that names none reserves none and has no limit
 * @param stdout relative to {@code workDir}; when absent, the agent keeps the output for {@code job logs}
 * @param stderr when absent, it goes where {@code stdout} goes
 */
public record JobSpec(
        @Nullable String name,
        @Nullable List<String> command,
        @Nullable String script,
        @Nullable List<String> args,
        @Nullable String queue,
        @Nullable Cpus cpus,
        @Nullable Long memoryBytes,
        @Nullable Integer gpus,
        @Nullable Integer nodes,
        @Nullable Long walltimeSeconds,
        @Nullable ArraySpec array,
        @Nullable Map<String, String> env,
        @Nullable String workDir,
        @Nullable String stdout,
        @Nullable String stderr,
        boolean held, boolean rerunnable, @Nullable List<LeaseUse> leases) {

    private static final long TEN_YEARS = Duration.ofDays(3650).toSeconds();

    /** Many jobs from one spec, told apart by their index. */
    public record ArraySpec(ArrayIndices indices, @Nullable Integer maxRunning) {}

    public JobSpec checked() {
        checkProgram();
        checkSurroundings();
        Checks.name(name);
        Checks.cpus(cpus); LeaseUse.check(leases);
        Checks.range("memoryBytes", memoryBytes, 1, Checks.MOST_BYTES);
        Checks.range("gpus", gpus, 0, 1024);
        Checks.range("walltimeSeconds", walltimeSeconds, 1, TEN_YEARS);
        Checks.require(
                nodes == null || nodes == 1, "nodes is " + nodes + ", but a job runs on one host.", "Leave it out.");
        Checks.require(
                queue == null || queue.equals("default"),
                "queue names a queue that does not exist.",
                "Use 'default', or leave it out.");
        if (array != null) {
            Checks.require(array.indices() != null, "array has no indices.", "Give them as text, such as \"1-100\".");
            Checks.range("array.maxRunning", array.maxRunning(), 1, ArrayIndices.MOST_MEMBERS);
            checkOwnFile("stdout", stdout, array.indices());
            checkOwnFile("stderr", stderr, array.indices());
        }
        // With classic Mac line ends a shell would read the whole script as its first line, a comment, and succeed.
        String text = script == null || script.contains("\n") ? script : script.replace('\r', '\n');
        return new JobSpec(
                name,
                command,
                text,
                args,
                queue,
                needs().cpus(),
                memoryBytes,
                gpus,
                nodes,
                walltimeSeconds,
                array,
                env,
                workDir,
                stdout,
                stderr,
                held, rerunnable, leases);
    }

    public List<LeaseUse> leaseUses() { return requireNonNullElse(leases, List.of()); }

public JobSpec holding(List<LeaseUse> found) { return new JobSpec(name, command, script, args, queue, cpus, memoryBytes, gpus, nodes, walltimeSeconds, array, env, workDir, stdout, stderr, held, rerunnable, found); }

public Resources needs() {
        return new Resources(
                requireNonNullElse(cpus, Cpus.ONE), requireNonNullElse(memoryBytes, 0L), requireNonNullElse(gpus, 0));
    }

    /** The spec of one member of this array. */
    public JobSpec member() {
        return new JobSpec(
                name,
                command,
                script,
                args,
                queue,
                cpus,
                memoryBytes,
                gpus,
                nodes,
                walltimeSeconds,
                null,
                env,
                workDir,
                stdout,
                stderr,
                false, rerunnable, leases);
    }

    private static void checkOwnFile(String field, @Nullable String path, ArrayIndices indices) {
        Checks.require(
                path == null
                        || indices.size() == 1
                        || path.equals("/dev/null")
                        || path.replace("%%", "").matches("(?s).*%[aj].*"),
                field + " is the same file for every member of the array, so each would overwrite the others.",
                "Put %a (the index) or %j (the id) in it.");
    }

    private void checkProgram() {
        Checks.require(
                (command == null) != (script == null),
                command == null ? "The job has neither command nor script." : "The job has both command and script.",
                "Give exactly one of them.");
        Checks.texts("command", command);
        Checks.texts("args", args);
        Checks.text("script", script);
        Checks.require(
                command == null || (!command.isEmpty() && !command.get(0).isEmpty()),
                "command names no program.",
                "Give the program and then its arguments.");
        Checks.require(script == null || !script.isBlank(), "script is empty.", "Give the script's text.");
        Checks.require(
                command == null || args == null || args.isEmpty(),
                "args goes with script only.",
                "Add the arguments to command.");
    }

    private void checkSurroundings() {
        if (env != null) {
            Checks.texts("env", env.keySet());
            Checks.texts("env", env.values());
            for (String variable : env.keySet()) {
                Checks.require(
                        !variable.isEmpty() && !variable.contains("="),
                        "env has a variable named '" + Checks.shortened(variable) + "'.",
                        "Use a name that is not empty and has no '='.");
            }
            Checks.require(
                    !env.containsKey("DROVER_TOKEN"),
                    "env holds DROVER_TOKEN, which would be stored with the job.",
                    "Leave it out.");
        }
        Checks.text("workDir", workDir);
        Checks.text("stdout", stdout);
        Checks.text("stderr", stderr);
        Checks.require(
                workDir == null || workDir.startsWith("/"), "workDir is not an absolute path.", "Start it with '/'.");
        Checks.require(
                !"".equals(stdout) && !"".equals(stderr),
                "stdout or stderr is an empty path.",
                "Name a file, or leave it out.");
    }
}
