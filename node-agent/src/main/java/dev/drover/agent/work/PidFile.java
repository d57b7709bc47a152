package dev.drover.agent.work;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * A helper that outlives the agent. Its pid file outlives the helper.
 *
 * @param mark is in its command line, and in no other's
 */
public record PidFile(Path file, String mark) {
    private static final Duration EXIT = Duration.ofSeconds(3);
    private static final long POLL_MILLIS = 10;

    /** Empty unless it runs. */
    public Optional<Long> pid() {
        try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            return Optional.of(Long.parseLong(new String(in.readNBytes(16), UTF_8).strip()))
                    .filter(pid -> read(pid, "cmdline").contains(mark));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** Afterwards its sockets are closed, so that the next one can have them. */
    public void stop() throws InterruptedException {
        Optional<ProcessHandle> process = pid().flatMap(ProcessHandle::of);
        if (process.isPresent()) {
            process.get().destroy();
            awaitExit(process.get());
            process.get().destroyForcibly();
            awaitExit(process.get());
        }
    }

    /** It is not the agent's child, so nothing tells of its exit. Its command line empties too early, with its files still open. */
    private static void awaitExit(ProcessHandle process) throws InterruptedException {
        long deadline = System.nanoTime() + EXIT.toNanos();
        while (process.isAlive()
                && !read(process.pid(), "status").contains("\nState:\tZ")
                && System.nanoTime() - deadline < 0) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    private static String read(long pid, String entry) {
        try {
            return new String(Files.readAllBytes(Path.of("/proc/" + pid, entry)), UTF_8);
        } catch (IOException gone) {
            return "";
        }
    }
}
