package dev.drover.agent.lease;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How this host fences, and what it is called on disk.
 *
 * @param program {@code drover-supervise}
 * @param watchdog the device that the fence feeds
 */
public record LeaseSettings(Path program, @Nullable Path watchdog, String hostName) {}
