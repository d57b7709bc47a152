package dev.drover.persistence.catalog;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An entry as it is written, with what only {@link Unfinished} reads.
 *
 * @param demand what a waiting job or VM asks of the scheduler
 * @param due when it must be woken
 * @param backlog how many of an array's members wait without the scheduler knowing of them, if any do
 */
public record Listed(
        Entry entry,
        @Nullable String demand,
        @Nullable Instant due,
        @Nullable String account,
        @Nullable Instant submitted,
        @Nullable Integer backlog) {}
