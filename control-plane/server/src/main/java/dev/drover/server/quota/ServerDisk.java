package dev.drover.server.quota;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import java.nio.file.Path;

/** The disk of a server's data directory, which holds its images and perhaps the database. */
public record ServerDisk(Path directory, boolean holdsDatabase) {
    private static final long LEAST_FLOOR = 256L << 20;
    private static final long MOST_FLOOR = 8L << 30;

    /** What no upload may take. */
    public long floorBytes() {
        return Math.max(LEAST_FLOOR, Math.min(MOST_FLOOR, directory.toFile().getTotalSpace() / 20));
    }

    public long roomBytes() {
        return directory.toFile().getUsableSpace() - floorBytes();
    }

    /** No one user's budget takes more by default. */
    public long quarter() {
        return directory.toFile().getTotalSpace() / 4;
    }

    /** For files that go into the database. */
    public void requireRoomFor(long bytes) {
        if (holdsDatabase && roomBytes() < bytes) {
            throw full();
        }
    }

    /** New work is taken for longer than files are, and what is left after that lets running work end. */
    void requireRoomForWork() {
        requireRoomFor(-floorBytes() / 2);
    }

    private static RefusedException full() {
        return new Refusal(
                        Refusal.Code.NO_SPACE,
                        "The database's disk is nearly full.",
                        "Ask an admin to make room, or to shorten --keep-history.")
                .exception();
    }
}
