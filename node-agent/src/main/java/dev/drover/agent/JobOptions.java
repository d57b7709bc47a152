package dev.drover.agent;

import static dev.drover.agent.Flags.require;

import dev.drover.agent.job.JobSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The flags that say how jobs run. */
final class JobOptions {
    private static final int MOST_PROCESSES = 4_194_304;

    @Option(
            names = "--max-processes",
            paramLabel = "N",
            description = "Processes and threads that one job may have (default: ${DEFAULT-VALUE}).")
    int maxProcesses = 16_384;

    @Option(
            names = "--keep-logs-days",
            paramLabel = "N",
            description = "Keep a job's output this long after its end (default: ${DEFAULT-VALUE}).")
    int keepLogsDays = 7;

    @Option(
            names = "--tmp-dir",
            paramLabel = "DIR",
            description = "Make each job's TMPDIR in here (default: ${DEFAULT-VALUE}).")
    Path tmpDir = Path.of("/tmp");

    JobSettings settings(int gpus) throws IOException {
        require(
                maxProcesses > 0 && maxProcesses <= MOST_PROCESSES,
                "--max-processes is out of range.",
                "Give 1 to " + MOST_PROCESSES + ".");
        require(keepLogsDays >= 0, "--keep-logs-days is negative.", "Give 0 or more.");
        require(Files.isDirectory(tmpDir), "--tmp-dir " + tmpDir + " is not a directory.", "Make it, or name another.");
        return new JobSettings(
                supervisor(), tmpDir.toAbsolutePath(), gpus, maxProcesses, Duration.ofDays(keepLogsDays));
    }

    private static Path supervisor() throws IOException {
        String home = System.getProperty("drover.home");
        if (home == null) {
            throw new IOException("The property drover.home is not set. Start the agent with 'drover agent'.");
        }
        return Path.of(home, "libexec", "drover-supervise").toAbsolutePath();
    }
}
