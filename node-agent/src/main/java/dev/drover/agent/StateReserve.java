package dev.drover.agent;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.work.Libc;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file that holds room on the agent's disk, and is given up when the disk is full, so that the agent can still write its state. */
final class StateReserve {
    private static final Logger LOG = LoggerFactory.getLogger(StateReserve.class);
    private static final long BYTES = 16 << 20;
    private static final int WRITE_ONLY = 1;

    /** Nothing announces a full disk. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(5);

    private StateReserve() {}

    /** The first look comes before anything is written. */
    static void keep(Path state) {
        Path file = state.resolve("reserve");
        giveUpIfFull(file);
        Threads.repeat(Threads.serial("reserve"), Duration.ofSeconds(1), BETWEEN_LOOKS, () -> {
            giveUpIfFull(file);
            takeIfRoom(file);
        });
    }

    private static void giveUpIfFull(Path file) {
        if (file.toFile().getFreeSpace() < BYTES / 4 && file.toFile().delete()) {
            LOG.warn("The disk of {} is full, so the agent's reserve was given up", file.getParent());
        }
    }

    private static void takeIfRoom(Path file) {
        try {
            if (!Files.exists(file) && requireNonNull(file.getParent()).toFile().getUsableSpace() > 8 * BYTES) {
                int descriptor = Libc.open(Files.createFile(file, AtomicFiles.PRIVATE), WRITE_ONLY);
                Libc.C.fallocate(descriptor, 0, 0, BYTES);
                Libc.C.close(descriptor);
            }
        } catch (IOException e) {
            LOG.debug("Cannot make {}", file, e);
        }
    }
}
