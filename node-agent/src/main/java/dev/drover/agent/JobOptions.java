package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Gpus;
import dev.drover.agent.job.Hooks;
import dev.drover.agent.job.JobSettings;
import dev.drover.agent.job.container.ContainerCache;
import dev.drover.agent.job.container.Containers;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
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
            names = "--keep-logs",
            paramLabel = "DURATION",
            description =
                    "Drop a job's output this long after its end (default: when the cluster's --keep-history drops the job).")
    @Nullable
    String keepLogs;

    @Option(
            names = "--log-space",
            paramLabel = "SIZE",
            description =
                    "Keep this much output of ended jobs. Beyond it, the users with the most lose their oldest (default: a tenth of the disk).")
    @Nullable
    String logSpace;

    @Option(
            names = "--tmp-dir",
            paramLabel = "DIR",
            description = "Make each job's TMPDIR in here (default: ${DEFAULT-VALUE}).")
    Path tmpDir = Path.of("/var/tmp");

    @Option(names = "--scratch-dir", paramLabel = "DIR", description = "Another name for --tmp-dir.")
    void scratchDir(Path directory) {
        tmpDir = requireNonNullElse(directory, tmpDir);
    }

    @Option(
            names = "--apptainer",
            paramLabel = "PROGRAM",
            description = "Run containers with this, or with off run none (default: apptainer, if it is on the PATH).")
    @Nullable
    Path apptainer;

    @Option(
            names = "--container-cache",
            paramLabel = "SIZE",
            description =
                    "Keep this much of the images that jobs have fetched and no longer use (default: a tenth of the disk of --tmp-dir).")
    @Nullable
    String containerCache;

    @Option(
            names = "--prologue",
            paramLabel = "PROGRAM",
            description = "Run this before each job, which starts only if it succeeds.")
    @Nullable
    Path prologue;

    @Option(
            names = "--epilogue",
            paramLabel = "PROGRAM",
            description = "Run this after each job, before its slot is free.")
    @Nullable
    Path epilogue;

    @Option(
            names = "--hook-timeout",
            paramLabel = "DURATION",
            description = "Kill a prologue or an epilogue after this long (default: ${DEFAULT-VALUE}).")
    String hookTimeout = "5m";

    @Option(
            names = "--session-timeout",
            paramLabel = "DURATION",
            description =
                    "Hang up on an interactive job or a job exec whose client is silent for this long (default: ${DEFAULT-VALUE}).")
    String sessionTimeout = "5m";

    /** Every job gets the environment's variables, unless its own replace them. */
    JobSettings settings(Path dataDir, Gpus gpus, Cores cores, Map<String, String> environment) throws IOException {
        require(
                maxProcesses > 0 && maxProcesses <= MOST_PROCESSES,
                "--max-processes is out of range.",
                "Give 1 to " + MOST_PROCESSES + ".");
        require(Files.isDirectory(tmpDir), "--tmp-dir " + tmpDir + " is not a directory.", "Make it, or name another.");
        Hooks hooks = hooks();
        Containers containers = containers(dataDir);
        Duration logLife = keepLogs == null ? null : Durations.parse(keepLogs);
        Long logBytes = logSpace == null ? null : Sizes.parse(logSpace);
        Duration silence = Durations.parse(sessionTimeout);
        require(
                silence.toSeconds() >= 1 && silence.toDays() < 1,
                "--session-timeout is out of range.",
                "Give at least 1s, and less than a day.");
        return new JobSettings(
                supervisor(),
                tmpDir.toAbsolutePath(),
                gpus,
                cores,
                containers,
                maxProcesses,
                logLife,
                logBytes,
                silence,
                hooks,
                Map.copyOf(environment));
    }

    private Containers containers(Path dataDir) {
        boolean off = Path.of("off").equals(apptainer);
        require(
                off || apptainer == null || (Files.isRegularFile(apptainer) && Files.isExecutable(apptainer)),
                "--apptainer " + apptainer + " is not a program.",
                "Give the path of Apptainer's, or off.");
        Path program = Optional.ofNullable(apptainer)
                .or(() -> Programs.find("apptainer"))
                .map(Path::toAbsolutePath)
                .orElse(null);
        Path scratch = tmpDir.toAbsolutePath();
        long cacheBytes = containerCache == null ? scratch.toFile().getTotalSpace() / 10 : Sizes.parse(containerCache);
        return new Containers(off ? null : program, scratch, new ContainerCache(scratch, dataDir, cacheBytes));
    }

    private Hooks hooks() throws IOException {
        Duration timeout = Duration.ofSeconds(Durations.seconds(Durations.parse(hookTimeout)));
        require(
                !timeout.isZero() && timeout.compareTo(Duration.ofDays(1)) <= 0,
                "--hook-timeout is out of range.",
                "Give more than 0s, and at most a day.");
        return new Hooks(
                HookProgram.checked("--prologue", prologue), HookProgram.checked("--epilogue", epilogue), timeout);
    }

    static Path supervisor() throws IOException {
        String home = System.getProperty("drover.home");
        if (home == null) {
            throw new IOException("The property drover.home is not set. Start the agent with 'drover agent'.");
        }
        return Path.of(home, "libexec", "drover-supervise").toAbsolutePath();
    }
}
