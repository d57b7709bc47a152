package dev.drover.persistence.catalog;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An actor's row in the catalog.
 *
 * @param listing the list that it stands in, such as {@code job}, or {@code job/41} for an array's members
 * @param finished when a job or an array ended
 * @param needsWaking it must be woken after a failover, or its state holds news for the scheduler
 */
public record Entry(
        String actor,
        String listing,
        String sortKey,
        @Nullable String name,
        String status,
        @Nullable String host,
        @Nullable String owner,
        @Nullable String queue,
        @Nullable Instant finished,
        boolean needsWaking,
        String state) {}
