package dev.drover.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/** Makes sure that a data directory has one agent. The lock, never the pid file, says whether that is alive. */
final class AgentLock implements AutoCloseable {
    /** Long enough to outlast a killed agent, or someone who only tests the lock. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final FileChannel lock;
    private final Path pidFile;

    private AgentLock(FileChannel lock, Path pidFile) {
        this.lock = lock;
        this.pidFile = pidFile;
    }

    static AgentLock take(Path dataDir) throws IOException, InterruptedException {
        Path run = Files.createDirectories(dataDir.resolve("run"));
        FileChannel lock =
                FileChannel.open(run.resolve("agent.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (lock.tryLock() == null) {
            if (System.nanoTime() - deadline > 0) {
                lock.close();
                throw new IOException(
                        "Another agent is running in " + dataDir + ". Stop it, or give another --data-dir.");
            }
            Thread.sleep(20);
        }
        Path pidFile = run.resolve("agent.pid");
        AtomicFiles.write(pidFile, (ProcessHandle.current().pid() + "\n").getBytes(UTF_8));
        return new AgentLock(lock, pidFile);
    }

    static boolean isHeld(Path dataDir) throws IOException {
        try (FileChannel lock = FileChannel.open(dataDir.resolve("run/agent.lock"), StandardOpenOption.WRITE)) {
            return lock.tryLock() == null;
        } catch (NoSuchFileException neverStarted) {
            return false;
        }
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            Files.deleteIfExists(pidFile);
        }
    }
}
