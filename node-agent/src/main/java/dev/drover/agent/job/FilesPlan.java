package dev.drover.agent.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.dialect.Dialect;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Transfer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The part of a plan that says where a job runs, what it reads and writes, and which of its files travel. */
final class FilesPlan {
    private static final String NOWHERE = "/dev/null";

    private FilesPlan() {}

    /** @param machine the kernel's name for this one */
    static void add(JobRecord plan, JobSpec spec, Dialect dialect, Path tmpDir, String machine) {
        dialect.files().forEach((path, text) -> plan.add("file", path + "\n" + text));
        Dialect.Output stdout = dialect.stdout();
        Dialect.Output stderr = dialect.stderr();
        plan.add("log", stdout == null ? JobStore.log(JobStore.name(plan.attempt())) : null);
        Transfer transfer = spec.transfer();
        if (transfer == null) {
            plan.add("workDir", spec.workDir()).add("stdin", spec.stdin());
            addStream(plan, "stdout", stdout);
            addStream(plan, "stderr", stderr);
            return;
        }
        String name = JobStore.name(plan.attempt());
        String home = requireNonNull(spec.workDir());
        // On the machine that it came from, its outputs need no detour through the servers.
        boolean atHome = spec.origin() != null && machine.equals(spec.origin().host());
        plan.add("workDir", tmpDir)
                .add(
                        "stdin",
                        spec.stdin() == null || spec.stdin().equals(NOWHERE) ? null : Transfer.lastName(spec.stdin()))
                .add("inputArchive", transfer.sent().isEmpty() ? null : JobStore.inputs(name))
                .add("outputArchive", JobStore.outputs(name))
                .add("maxOutputBytes", Transfer.MOST_BYTES)
                .add("newFilesAreOutputs", transfer.outputs() == null ? "yes" : null)
                .add("returnTo", atHome ? home : null);
        requireNonNullElse(transfer.outputs(), List.<String>of()).forEach(output -> plan.add("output", output));
        requireNonNullElse(transfer.remaps(), Map.<String, String>of())
                .forEach((from, to) -> plan.add("remap", from + "/" + within(home, to)));
        addTravelling(plan, "stdout", stdout, atHome ? home : null, Transfer.STDOUT);
        addTravelling(
                plan, "stderr", Objects.equals(stdout, stderr) ? null : stderr, atHome ? home : null, Transfer.STDERR);
    }

    private static void addStream(JobRecord plan, String stream, Dialect.@Nullable Output output) {
        if (output != null) {
            plan.add(stream, output.path() + output.suffix());
            if (output.nameInDirectory() != null) {
                plan.add(stream + "InDirectory", output.path() + "/" + output.nameInDirectory());
            }
        }
    }

    private static void addTravelling(
            JobRecord plan, String stream, Dialect.@Nullable Output output, @Nullable String home, String name) {
        if (output == null) {
            return;
        }
        String path = output.path();
        boolean travels = home == null && !path.equals(NOWHERE);
        plan.add(stream, travels ? name : home == null ? path : within(home, path))
                .add("output", travels ? name : null);
    }

    private static String within(String directory, String path) {
        return path.startsWith("/") ? path : directory + "/" + path;
    }
}
