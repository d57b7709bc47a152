package dev.drover.server.runtime;

import java.time.Instant;

/** The time, which a simulation replaces. */
public interface Clocks {
    Clocks SYSTEM = new Clocks() {
        @Override
        public Instant now() {
            return Instant.ofEpochMilli(System.currentTimeMillis());
        }

        @Override
        public long steadyMillis() {
            return System.nanoTime() / 1_000_000;
        }
    };

    /** To the millisecond, as the journal keeps it. */
    Instant now();

    /** From a clock that is never set. */
    long steadyMillis();
}
