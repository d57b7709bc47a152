package dev.drover.persistence.catalog;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An entry as it is written, with what only {@link Unfinished} reads.
 *
 * @param demand what a waiting job or VM asks of the scheduler
 * @param due when it must be woken
 */
public record Listed(
        Entry entry,
        @Nullable String demand,
        @Nullable Instant due,
        @Nullable String account,
        @Nullable Instant submitted) {}
