package dev.drover.cli.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Durations;
import dev.drover.protocol.agent.JoinToken;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The server or the agent of a local cluster. Its lock says whether it is alive; a pid alone may be anyone's. */
final class Daemon {
    private static final Duration GRACE = Duration.ofSeconds(20);
    private static final long LARGEST_LOG = 16 << 20;
    private static final int LOG_TAIL = 1 << 14;
    private static final String CAUSE_PREFIX = "drover: ";

    private final String name;
    private final DataDir dir;
    private @Nullable Process child;
    private Instant launchedAt = Instant.EPOCH;
    private long logStart;

    /** What it is started with. Secrets go in the variables, which other users cannot see. */
    record Launch(List<String> options, Map<String, String> variables) {
        Launch plus(String option) {
            return new Launch(Stream.concat(options.stream(), Stream.of(option)).toList(), variables);
        }
    }

    Daemon(String name, DataDir dir) {
        this.name = name;
        this.dir = dir;
    }

    Path pidFile() {
        return dir.run(name + ".pid");
    }

    boolean isRunning() throws IOException {
        try (FileChannel lock = FileChannel.open(dir.run(name + ".lock"), StandardOpenOption.READ)) {
            return lock.tryLock(0, Long.MAX_VALUE, true) == null;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    boolean wasLaunched() {
        return child != null;
    }

    /** Starts it unless it runs, and fails with its own reason if it has exited since we started it. */
    void keepRunning(Launch launch) throws IOException {
        if (child != null) {
            if (!child.isAlive()) {
                throw failure("The " + name + " could not start");
            }
        } else if (!isRunning()) {
            child = launch(launch);
        } else if (Pid.read(pidFile()).filter(Pid::isFrozen).isPresent()) {
            throw Failure.failed("The " + name + " is frozen by a signal. Send SIGCONT to the pid in " + pidFile()
                    + ", or run 'drover down'.");
        }
    }

    /** A moment after its predecessor's last word and before its own first. */
    Instant startedAt() throws IOException {
        return child != null || !Files.exists(pidFile())
                ? launchedAt
                : Files.getLastModifiedTime(pidFile()).toInstant();
    }

    /** Runs it for one task, to its end. */
    void runOnce(Launch launch, Duration limit, String fault) throws IOException {
        Process process = launch(launch);
        if (!Poll.until(limit, () -> !process.isAlive())) {
            process.destroyForcibly();
            throw Failure.failed(fault + " within " + Durations.format(limit) + ". See " + dir.log(name) + ".");
        } else if (process.exitValue() != 0) {
            throw failure(fault);
        }
    }

    /** Asks it to end, and kills it if it is frozen or takes too long. */
    void stop() throws IOException {
        // A child that has only just been started has no lock yet.
        if (child != null && !isRunning()) {
            child.destroyForcibly().onExit().join();
        }
        child = null;
        if (!Poll.until(Duration.ofSeconds(3), () -> !isRunning() || holder().isPresent())) {
            throw Failure.failed("The " + name + " is running, but " + pidFile()
                    + " does not name it. End it by hand, then try again.");
        }
        Optional<Pid> pid = holder();
        if (pid.isPresent()) {
            pid.get().signal("TERM");
            Poll.until(GRACE, () -> !isRunning() || pid.get().isFrozen());
            if (isRunning()) {
                pid.get().signal("KILL");
            }
            if (!Poll.until(GRACE, () -> !isRunning() && pid.get().commandLine().isEmpty())) {
                throw Failure.failed("The " + name + " (pid " + pid.get().number()
                        + ") will not end. Run the command as the user who started it.");
            }
        }
    }

    private Optional<Pid> holder() throws IOException {
        return isRunning()
                ? Pid.read(pidFile()).filter(pid -> pid.commandLine().contains("dev.drover." + name + ".Main"))
                : Optional.empty();
    }

    private Process launch(Launch launch) throws IOException {
        String home = System.getProperty("drover.home");
        if (home == null) {
            throw Failure.failed("The distribution's place is not known. Run this command through bin/drover.");
        }
        Path log = dir.log(name);
        if (Files.exists(log) && Files.size(log) > LARGEST_LOG) {
            Files.move(log, log.resolveSibling(name + ".log.1"), StandardCopyOption.REPLACE_EXISTING);
        }
        logStart = Files.exists(log) ? Files.size(log) : 0;
        launchedAt = Instant.now();
        // In a session of its own it outlives the terminal. Both setsid and the launcher exec, so the pid is the JVM's.
        List<String> command = new ArrayList<>(List.of(
                "setsid", home + "/bin/drover", name, "--data-dir", dir.root().toString()));
        command.addAll(launch.options());
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(dir.root().toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .redirectErrorStream(true);
        builder.environment()
                .keySet()
                .removeAll(Set.of(JoinToken.VARIABLE, "DROVER_TOKEN", "DROVER_URL", Settings.DATABASE_VARIABLE));
        builder.environment().putAll(launch.variables());
        return builder.start();
    }

    private Failure failure(String fault) throws IOException {
        Path log = dir.log(name);
        try (InputStream in = Files.newInputStream(log)) {
            in.skipNBytes(Math.max(logStart, Files.size(log) - LOG_TAIL));
            List<String> lines = new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("\t"))
                    .toList();
            String cause = lines.stream()
                    .filter(line -> line.startsWith(CAUSE_PREFIX))
                    .reduce((earlier, later) -> later)
                    .map(line -> line.substring(CAUSE_PREFIX.length()))
                    .orElse(lines.isEmpty() ? "It logged nothing." : lines.get(lines.size() - 1));
            return Failure.failed(fault + ": " + cause + " (Its log is " + log + ".)");
        }
    }
}
