package dev.drover.agent.sanlock;

import java.time.Duration;

/**
 * The file or block device under one area. Offsets count from the start of the file. Every call ends within its limit. A write
 * that failed may have landed, and one that timed out may still land, but never after a later write to the same area.
 */
public interface Disk extends AutoCloseable {
    /**
     * What a format needs to know beforehand.
     *
     * @param bytes 0 for a file that is not there yet
     * @param sectorBytes the least that can be written
     * @param grows it is no block device
     */
    record Shape(long bytes, int sectorBytes, boolean grows) {}

    Shape shape(Duration limit) throws LeaseException, InterruptedException;

    /** Makes an empty file, unless there is one. Nothing else creates it. */
    void create(Duration limit) throws LeaseException, InterruptedException;

    /** The first {@code keep} bytes of each sector, end to end. There are fewer sectors where the file ends. */
    byte[] read(long offset, int sectorBytes, int sectors, int keep, Duration limit)
            throws LeaseException, InterruptedException;

    void write(long offset, byte[] bytes, Duration limit) throws LeaseException, InterruptedException;

    /** Returns once every earlier write to the area has landed or failed. */
    default void awaitWrites(Duration limit) throws LeaseException, InterruptedException {
        write(0, new byte[0], limit);
    }

    /** Lets go of the file, without waiting. A later call opens it again. */
    @Override
    void close();
}
