package dev.drover.agent.work;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds and runs short-lived programs. */
public final class Programs {
    private static final Duration BETWEEN_READS = Duration.ofMillis(100);
    private static final int MOST_OUTPUT_BYTES = 8 << 20;

    public record Result(int exitCode, String output) {}

    public interface Gate {
        void admit(long pid) throws IOException;
    }

    private Programs() {}

    /** An ordinary user's PATH often lacks the sbin directories, where libvirtd is. */
    public static String searchPath() {
        return requireNonNullElse(System.getenv("PATH"), "/usr/bin:/bin") + ":/usr/local/sbin:/usr/sbin:/sbin";
    }

    public static Optional<Path> find(String program) {
        return Pattern.compile(":")
                .splitAsStream(searchPath())
                .map(directory -> Path.of(directory, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    public static Result run(List<String> command, Duration deadline) throws IOException, InterruptedException {
        return run(command, deadline, null);
    }

    /** With only these variables, and the PATH. */
    public static Result run(List<String> command, Map<String, String> variables, Duration deadline)
            throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectInput(new File("/dev/null"));
        builder.environment().clear();
        builder.environment().put("PATH", searchPath());
        builder.environment().putAll(variables);
        return await(builder, command.get(0), deadline, null);
    }

    /**
     * At the deadline, or when interrupted, it kills the program and whatever that started.
     *
     * @param gate the program is executed only once this has let its process pass
     */
    public static Result run(List<String> command, Duration deadline, @Nullable Gate gate)
            throws IOException, InterruptedException {
        ProcessBuilder builder = gate == null
                ? new ProcessBuilder(command).redirectInput(new File("/dev/null"))
                : new ProcessBuilder(Stream.concat(
                                Stream.of("/bin/sh", "-c", "read go && exec \"$@\" </dev/null", "sh"), command.stream())
                        .toList());
        return await(builder, command.get(0), deadline, gate);
    }

    private static Result await(ProcessBuilder builder, String name, Duration deadline, @Nullable Gate gate)
            throws IOException, InterruptedException {
        Process process = builder.redirectErrorStream(true).start();
        try (InputStream output = process.getInputStream()) {
            if (gate != null) {
                try (OutputStream go = process.getOutputStream()) {
                    gate.admit(process.pid());
                    go.write('\n');
                }
            }
            // Never to the pipe's end, which a daemon that the program started may hold open.
            ByteArrayOutputStream said = new ByteArrayOutputStream();
            long end = System.nanoTime() + deadline.toNanos();
            boolean ended = false;
            while (!ended) {
                long left = end - System.nanoTime();
                ended = process.waitFor(Math.min(left, BETWEEN_READS.toNanos()), TimeUnit.NANOSECONDS);
                said.write(output.readNBytes(output.available()));
                if (!ended && left <= 0) {
                    throw new IOException(name + " did not finish in " + deadline.toSeconds() + " s");
                } else if (said.size() > MOST_OUTPUT_BYTES) {
                    throw new IOException(name + " printed more than " + (MOST_OUTPUT_BYTES >> 20) + " MiB");
                }
            }
            return new Result(process.exitValue(), said.toString(UTF_8).strip());
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> started = process.descendants().toList();
                process.destroyForcibly();
                started.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }
}
