package dev.drover.persistence.catalog;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An event as the feed tells it: what happened to which object, and where that left it. */
public record FeedEvent(
        String kind,
        String id,
        String type,
        Instant at,
        String status,
        @Nullable String host,
        @Nullable String reason,
        @Nullable String by) {

    /** An event with its place in the feed, which counts from 1 without gaps. */
    public record Numbered(long position, FeedEvent event) {}
}
