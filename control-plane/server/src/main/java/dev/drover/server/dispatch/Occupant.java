package dev.drover.server.dispatch;

import dev.drover.protocol.Workload;
import java.time.Instant;

/** Work that has room on a host. Its slot and claim are 0 while it is only proposed. */
public record Occupant(Ticket ticket, PlacementRequest shape, int slot, long claim, Instant since) {
    /** For its prologue, and between the TERM at its walltime and the KILL. */
    private static final long SLACK_MILLIS = 30_000;

    public static final long UNKNOWN = Long.MAX_VALUE;

    public static Occupant proposed(Ticket ticket, PlacementRequest shape, long nowMillis) {
        return new Occupant(ticket, shape, 0, 0, Instant.ofEpochMilli(nowMillis));
    }

    public boolean isVm() {
        return shape.kind() == Workload.Kind.VM;
    }

    /** When its room is free at the latest, or {@link #UNKNOWN}. */
    public long endMillis() {
        return endIfStartedAt(since.toEpochMilli(), shape);
    }

    public static long endIfStartedAt(long startMillis, PlacementRequest shape) {
        Long walltime = shape.walltimeSeconds();
        return walltime == null ? UNKNOWN : startMillis + 1000 * walltime + SLACK_MILLIS;
    }
}
