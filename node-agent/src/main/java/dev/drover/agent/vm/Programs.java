package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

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

    /** At the deadline, or when interrupted, it kills the program and whatever that started. */
    static Result run(List<String> command, Duration deadline) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .start();
        try (InputStream output = process.getInputStream()) {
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
}
