package dev.drover.protocol.api.user;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A user. The name is their Unix account, and the {@code owner} of their work.
 *
 * @param addedAt absent for a Unix account that only its host has vouched for
 */
public record UserView(
        String name,
        Role role,
        @Nullable Instant addedAt,
        @Nullable List<String> hosts) {}
