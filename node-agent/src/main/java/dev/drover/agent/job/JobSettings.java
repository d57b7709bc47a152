package dev.drover.agent.job;

import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Gpus;
import dev.drover.agent.job.container.Containers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How this host runs jobs.
 *
 * @param supervisor the {@code drover-supervise} program
 * @param tmpDir where each job's own TMPDIR is made; every job's owner must be able to write there
 * @param keepLogs how long a job's output is kept after its end; when absent, as long as the cluster keeps the job
 * @param logSpaceBytes what the kept output of ended jobs may take; when absent, a tenth of its disk
 * @param sessionTimeout how long a session waits to hear from its client before it hangs up
 * @param environment variables that every job gets, unless its own {@code env} replaces them
 */
public record JobSettings(
        Path supervisor,
        Path tmpDir,
        Gpus gpus,
        Cores cores,
        Containers containers,
        int maxProcesses,
        @Nullable Duration keepLogs,
        @Nullable Long logSpaceBytes,
        Duration sessionTimeout,
        Hooks hooks,
        Map<String, String> environment) {
    /** Among the environment, and the one that no job can replace. */
    public static final String HOST_VARIABLE = "DROVER_HOST";
}
