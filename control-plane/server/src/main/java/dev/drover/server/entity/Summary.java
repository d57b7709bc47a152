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
        @Nullable String reason) {

    /** Joins the two parts of a reason, either of which may be absent. */
    public static @Nullable String reason(@Nullable String own, @Nullable String circumstance) {
        return own == null ? circumstance : circumstance == null ? own : own + "; " + circumstance;
    }
}
