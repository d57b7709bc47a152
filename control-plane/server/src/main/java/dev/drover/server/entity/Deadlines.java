package dev.drover.server.entity;

import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Helps a state with several deadlines to set its one alarm. */
public final class Deadlines {
    private Deadlines() {}

    public static @Nullable Instant earliest(@Nullable Instant... deadlines) {
        return Arrays.stream(deadlines)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    public static boolean hasPassed(@Nullable Instant deadline, Instant now) {
        return deadline != null && !now.isBefore(deadline);
    }
}
