package dev.drover.agent.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** A FIFO in place of a watchdog device. It notes when the machine would have been reset. */
final class StandInWatchdog implements AutoCloseable {
    final Path path;

    private final RandomAccessFile fifo;
    private volatile long resetAt = Long.MAX_VALUE;
    private volatile boolean fired;

    StandInWatchdog(Path directory) throws Exception {
        path = directory.resolve("watchdog");
        assertThat(new ProcessBuilder("mkfifo", path.toString()).start().waitFor())
                .isZero();
        fifo = new RandomAccessFile(path.toFile(), "rw");
        Threads.start("watchdog", () -> {
            try {
                for (String line = fifo.readLine(); !line.equals("end"); line = fifo.readLine()) {
                    fired = hasFired();
                    resetAt = line.equals("V") ? Long.MAX_VALUE : BootTime.millis() + 1000 * Long.parseLong(line);
                }
                fifo.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    boolean isArmed() {
        return resetAt != Long.MAX_VALUE;
    }

    boolean hasFired() {
        return fired || BootTime.millis() >= resetAt;
    }

    long resetAt() {
        return resetAt;
    }

    @Override
    public void close() throws IOException {
        fifo.writeBytes("end\n");
    }
}
