package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.lease.Tenure;
import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds and runs short-lived programs. */
final class Programs {
    record Result(int exitCode, String output) {}

    private Programs() {}

    /** An ordinary user's PATH often lacks the sbin directories, where libvirtd is. */
    static String searchPath() {
        return requireNonNullElse(System.getenv("PATH"), "/usr/bin:/bin") + ":/usr/local/sbin:/usr/sbin:/sbin";
    }

    static Optional<Path> find(String program) {
        return Pattern.compile(":")
                .splitAsStream(searchPath())
                .map(directory -> Path.of(directory, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    static Result run(List<String> command, Duration deadline) throws IOException, InterruptedException {
        return run(command, deadline, null);
    }

    /**
     * At the deadline, or when interrupted, it kills the program and whatever that started.
     *
     * @param tenure the leases that it works under. It is then executed only once the fence knows it
     */
    static Result run(List<String> command, Duration deadline, @Nullable Tenure tenure)
            throws IOException, InterruptedException {
        ProcessBuilder builder = tenure == null
                ? new ProcessBuilder(command).redirectInput(new File("/dev/null"))
                : new ProcessBuilder(Stream.concat(
                                Stream.of("/bin/sh", "-c", "read go && exec \"$@\" </dev/null", "sh"), command.stream())
                        .toList());
        Process process = builder.redirectErrorStream(true).start();
        try (InputStream output = process.getInputStream()) {
            if (tenure != null) {
                letGo(process, tenure);
            }
            if (!process.waitFor(deadline.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new IOException(command.get(0) + " did not finish in " + deadline.toSeconds() + " s");
            }
            return new Result(process.exitValue(), new String(output.readNBytes(output.available()), UTF_8).strip());
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> started = process.descendants().toList();
                process.destroyForcibly();
                started.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }

    private static void letGo(Process waiting, Tenure tenure) throws IOException {
        try (OutputStream gate = waiting.getOutputStream()) {
            Optional<ProcessStat> found = new Processes(Path.of("/proc")).find(waiting.pid());
            if (found.isEmpty() || !tenure.guardAlso(List.of(found.get().id()))) {
                throw new IOException(requireNonNullElse(
                        tenure.trouble(), "a program cannot be put under the fence; see the agent's log"));
            }
            gate.write('\n');
        }
    }
}
