package dev.drover.server;

import dev.drover.persistence.Progress;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps what a server has seen of its database across its restarts, so that it knows a rewind that came meanwhile. */
final class ProgressFile {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressFile.class);

    private final Path file;

    /** Only the latest waits, and a slow disk does not hold up the server's heartbeat. */
    private final Executor writer = new ThreadPoolExecutor(
            0,
            1,
            10,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            task -> new Thread(task, "progress"),
            new ThreadPoolExecutor.DiscardOldestPolicy());

    private volatile Progress latest = Progress.NONE;

    ProgressFile(Path file) {
        this.file = file;
        try {
            if (Files.exists(file)) {
                latest = Json.MAPPER.readValue(Files.readAllBytes(file), Progress.class);
            }
        } catch (IOException e) {
            LOG.warn(
                    "Cannot read {}, so only the hosts can tell whether the database was rewound: {}",
                    file,
                    e.toString());
        }
    }

    Progress latest() {
        return latest;
    }

    void save(Progress progress) {
        if (!progress.equals(latest)) {
            latest = progress;
            writer.execute(this::write);
        }
    }

    private void write() {
        try {
            AtomicFiles.write(file, Json.bytes(latest));
        } catch (IOException e) {
            LOG.warn("Cannot write {}: {}", file, e.toString());
        }
    }
}
