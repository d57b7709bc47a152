package dev.drover.agent.sanlock;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** The clock, sleeping and chance. */
public interface Time {
    Time SYSTEM = new Time() {
        @Override
        public long nanos() {
            return System.nanoTime();
        }

        @Override
        public void sleep(Duration span) throws InterruptedException {
            long end = nanos() + span.toNanos();
            for (long left = span.toNanos(); left > 0; left = end - nanos()) {
                TimeUnit.NANOSECONDS.sleep(left);
            }
        }

        @Override
        public Duration upTo(Duration most) {
            return Duration.ofNanos(ThreadLocalRandom.current().nextLong(most.toNanos()));
        }
    };

    /** The system's is CLOCK_MONOTONIC, which all processes of one boot share. */
    long nanos();

    /** Never returns early. */
    void sleep(Duration span) throws InterruptedException;

    /** A random span. */
    Duration upTo(Duration most);

    /** Whole seconds for a record on disk, where zero would mean free. */
    default long timestamp() {
        return Math.max(1, TimeUnit.NANOSECONDS.toSeconds(nanos()));
    }
}
