package dev.drover.agent.dialect;

import dev.drover.protocol.api.job.Origin;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A batch system's ways. Paths stay text, since the JVM need not be able to spell them. */
public interface Dialect {
    static Dialect of(JobContext context) {
        Origin origin = context.spec().origin();
        if (origin == null) {
            return new Plain(context);
        }
        return switch (origin.system()) {
            case TORQUE -> new Torque(context, origin);
            case SLURM -> new Slurm(context, origin);
            case HTCONDOR -> new Condor(context);
        };
    }

    /** Absent for the log that the agent keeps. */
    @Nullable
    Output stdout();

    /** Absent if it goes with stdout. */
    @Nullable
    Output stderr();

    /** The file {@code path + suffix}; or, if the path turns out to be a directory, the file of that name in it. */
    record Output(String path, @Nullable String nameInDirectory, String suffix) {
        static @Nullable Output file(@Nullable String path) {
            return path == null ? null : new Output(path, null, "");
        }
    }

    /** Adds the system's variables to those that the job has so far. */
    default void addVariables(Map<String, String> variables) {}

    /** Small files that those variables name, with their text. */
    default Map<Path, String> files() {
        return Map.of();
    }

    /** What runs a script whose first line names nothing. */
    default String shell() {
        return "/bin/sh";
    }

    /** What comes before a script's file, given what its first line names. */
    default List<String> runner(List<String> interpreter) {
        return interpreter;
    }

    /** How many copies of a parallel program start on each host, if not one for each CPU. */
    default Optional<List<Long>> ranksOnEachHost() {
        return Optional.empty();
    }

    /** Whether its scripts may run {@code srun} or {@code pbsdsh}. */
    default boolean hasSteps() {
        return false;
    }
}
