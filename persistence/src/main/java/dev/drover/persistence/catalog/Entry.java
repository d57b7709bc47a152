package dev.drover.persistence.catalog;

import org.jspecify.annotations.Nullable;

/**
 * An actor's row in the catalog.
 *
 * @param listing the list that it stands in, such as {@code job}, or {@code job/41} for an array's members
 * @param owing it has unfinished business, so it must be woken after a failover
 */
public record Entry(
        String actor,
        String listing,
        String sortKey,
        @Nullable String name,
        String status,
        @Nullable String host,
        boolean owing,
        String state) {}
