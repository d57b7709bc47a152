package dev.drover.protocol.api.lockspace;

/**
 * A host id that has ever been joined, as one host's scans of the lockspace show it.
 *
 * @param name what the disk has, which for a sanlock host is its own choice
 * @param state {@code free}, {@code unknown}, {@code live}, {@code fail} or {@code dead}
 */
public record DiskHost(int hostId, String name, long generation, String state) {}
