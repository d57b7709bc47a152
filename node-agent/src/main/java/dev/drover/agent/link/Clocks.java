package dev.drover.agent.link;

import java.time.Instant;
import java.util.function.LongSupplier;

/** Notices a sleep of the machine, through which the time of day goes on and the steady clock does not. */
final class Clocks {
    private static final long JUMP_MILLIS = 2000;

    private final LongSupplier timeOfDay;
    private long offset;

    Clocks(LongSupplier timeOfDay) {
        this.timeOfDay = timeOfDay;
        offset = offset();
    }

    /** Since the last call. Setting the clock looks the same, and costs only a new connection. */
    boolean haveJumped() {
        long before = offset;
        offset = offset();
        return Math.abs(offset - before) > JUMP_MILLIS;
    }

    Instant now() {
        return Instant.ofEpochMilli(timeOfDay.getAsLong());
    }

    private long offset() {
        return timeOfDay.getAsLong() - System.nanoTime() / 1_000_000;
    }
}
