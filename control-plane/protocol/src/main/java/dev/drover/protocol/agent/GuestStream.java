package dev.drover.protocol.agent;

import java.time.Duration;

/**
 * Bytes that pass between a user and a VM's host, by way of a server.
 *
 * @param operation that which made a backup
 */
public record GuestStream(Kind kind, long operation) {
    /** How often each end says something, so that a quiet connection is not taken for a dead one. */
    public static final Duration KEEP_ALIVE = Duration.ofSeconds(20);

    public enum Kind {
        VNC,
        SCREENSHOT,
        SSH,
        BACKUP
    }
}
