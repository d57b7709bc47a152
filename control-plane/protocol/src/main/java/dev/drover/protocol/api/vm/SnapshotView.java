package dev.drover.protocol.api.vm;

import java.time.Instant;

/**
 * A VM's disks as they were at one moment.
 *
 * @param number that of the operation which took it
 */
public record SnapshotView(String name, long number, Instant takenAt) {}
