package dev.drover.protocol;

import org.jspecify.annotations.Nullable;

/** What all of a job's processes used. */
public record Usage(double cpuSeconds, long maxMemoryBytes) {

    /** What two attempts used between them. Either may be unknown. */
    public static @Nullable Usage sum(@Nullable Usage one, @Nullable Usage other) {
        if (one == null || other == null) {
            return one == null ? other : one;
        }
        return new Usage(one.cpuSeconds + other.cpuSeconds, Math.max(one.maxMemoryBytes, other.maxMemoryBytes));
    }
}
