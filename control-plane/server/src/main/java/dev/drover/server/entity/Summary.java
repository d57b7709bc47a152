package dev.drover.server.entity;

import org.jspecify.annotations.Nullable;

/**
 * How an actor shows in lists and in the feed.
 *
 * @param kind the API's word for it, which an array shares with a job
 */
public record Summary(
        String kind,
        String id,
        @Nullable String name,
        String status,
        @Nullable String host,
        @Nullable String reason) {}
