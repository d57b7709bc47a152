package dev.drover.agent.job;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/**
 * How this host runs jobs.
 *
 * @param supervisor the {@code drover-supervise} program
 * @param tmpDir where each job's own TMPDIR is made; every job's owner must be able to write there
 * @param keepLogs how long a job's output is kept after its end
 * @param sessionTimeout how long a session waits to hear from its client before it hangs up
 * @param environment variables that every job gets, unless its own {@code env} replaces them
 */
public record JobSettings(
        Path supervisor,
        Path tmpDir,
        int gpus,
        int maxProcesses,
        Duration keepLogs,
        Duration sessionTimeout,
        Hooks hooks,
        Map<String, String> environment) {
    /** Among the environment, and the one that no job can replace. */
    public static final String HOST_VARIABLE = "DROVER_HOST";
}
