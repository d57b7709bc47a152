package dev.drover.agent.lease;

import com.sun.jna.Library;
import com.sun.jna.Native;
import dev.drover.agent.sanlock.Time;
import java.time.Duration;

/** The fence's clock. Other hosts go on counting while this one is suspended, and so does this. */
final class BootTime implements Time {
    private static final int CLOCK_BOOTTIME = 7;

    interface Libc extends Library {
        Libc C = Native.load("c", Libc.class);

        int clock_gettime(int clock, long[] secondsAndNanos);
    }

    static long millis() {
        return new BootTime().nanos() / 1_000_000;
    }

    @Override
    public long nanos() {
        long[] time = new long[2];
        if (Libc.C.clock_gettime(CLOCK_BOOTTIME, time) != 0) {
            throw new IllegalStateException("The kernel has no CLOCK_BOOTTIME.");
        }
        return time[0] * 1_000_000_000 + time[1];
    }

    @Override
    public void sleep(Duration span) throws InterruptedException {
        SYSTEM.sleep(span);
    }

    @Override
    public Duration upTo(Duration most) {
        return SYSTEM.upTo(most);
    }
}
