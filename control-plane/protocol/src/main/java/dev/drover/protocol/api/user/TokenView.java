package dev.drover.protocol.api.user;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A user's token.
 *
 * @param expiresAt absent for a server's own admin token
 * @param token the secret, which only the answer that creates it holds
 */
public record TokenView(
        String id,
        String user,
        @Nullable String note,
        Instant createdAt,
        @Nullable Instant expiresAt,
        @Nullable String token) {}
