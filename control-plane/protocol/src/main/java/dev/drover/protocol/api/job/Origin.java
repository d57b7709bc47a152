package dev.drover.protocol.api.job;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.drover.protocol.api.Checks;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The batch system that a job was written for. The job gets that system's variables and output names.
 *
 * @param dir where it was submitted
 * @param host on which machine
 * @param env what it inherits from where it was submitted; the spec's own {@code env} wins over this
 * @param account kept for the job and for status commands to show; nothing is charged to it
 * @param tasks how many copies of a program Slurm's {@code srun} starts, on all its hosts together
 * @param cpusPerTask Slurm's, if the job named it
 * @param join Torque's {@code -j}
 * @param shell Torque's: it reads the owner's profile, and runs a script that names no interpreter
 * @param warnings what its file asked for that is not quite so
 * @param command the script's path, or the program's name
 * @param allocation {@code srun} or {@code salloc} asked for it, and it has no script
 * @param number for a member of a Slurm array, its own plain number; for the array, that of its first. The server gives it
 */
@RecordBuilder
public record Origin(
        BatchSystem system,
        String dir,
        @Nullable String host,
        @Nullable Map<String, String> env,
        @Nullable String account,
        @Nullable Integer tasks,
        @Nullable Integer cpusPerTask,
        @Nullable Stream join,
        @Nullable String shell,
        @Nullable List<String> warnings,
        @Nullable Integer tasksPerNode,
        @Nullable Long memoryPerCpuBytes,
        @Nullable String command,
        @Nullable String comment,
        @Nullable String wckey,
        @Nullable Boolean allocation,
        @Nullable Long number) {
    /** What an allocation's job runs, for as long as it is used. Each host knows where it has that program. */
    public static final List<String> ALLOCATION_COMMAND = List.of("drover-step", "keep");

    /** One of a job's two outputs. */
    public enum Stream {
        STDOUT,
        STDERR;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    void check() {
        Checks.require(system != null, "origin has no system.", "Give torque, slurm or htcondor.");
        Checks.require(
                dir != null && dir.startsWith("/"),
                "origin.dir is not an absolute path.",
                "Give the directory that the job was submitted in.");
        Checks.text("origin.dir", dir);
        Checks.text("origin.host", host);
        Checks.text("origin.account", account);
        Checks.text("origin.shell", shell);
        Checks.texts("origin.warnings", warnings);
        Checks.text("origin.command", command);
        Checks.text("origin.comment", comment);
        Checks.text("origin.wckey", wckey);
        Checks.range("origin.tasksPerNode", tasksPerNode, 1, 1_000_000);
        Checks.range("origin.memoryPerCpuBytes", memoryPerCpuBytes, 1, Checks.MOST_BYTES);
        Checks.variables("origin.env", env);
        Checks.range("origin.tasks", tasks, 1, 1_000_000);
        Checks.range("origin.cpusPerTask", cpusPerTask, 1, 1_000_000);
    }

    /** Without what may hold its owner's secrets. */
    Origin bare() {
        return new Origin(
                system,
                "/",
                host,
                null,
                account,
                tasks,
                cpusPerTask,
                join,
                null,
                null,
                tasksPerNode,
                memoryPerCpuBytes,
                null,
                null,
                null,
                allocation,
                number);
    }

    Origin numbered(@Nullable Long given) {
        return OriginBuilder.builder(this).number(given).build();
    }
}
