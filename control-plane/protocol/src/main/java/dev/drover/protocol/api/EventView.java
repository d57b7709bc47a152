package dev.drover.protocol.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happened to an object, and where it left the object.
 *
 * @param position its place in the cluster's feed, counted from 1 without gaps
 * @param kind such as {@code job}, {@code vm}, {@code host}, {@code slot}, {@code lockspace}, {@code membership} or {@code policy}
 * @param by the user who asked for it; absent for what Drover did by itself
 */
public record EventView(
        long position,
        String kind,
        String id,
        String type,
        Instant at,
        String state,
        @Nullable String host,
        @Nullable String reason,
        @Nullable String by) {}
