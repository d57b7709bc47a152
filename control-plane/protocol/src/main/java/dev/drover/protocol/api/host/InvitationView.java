package dev.drover.protocol.api.host;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An invitation for hosts to join.
 *
 * @param hosts how many may join with it
 * @param token the join token, which only the answer that creates it holds
 */
public record InvitationView(
        String id,
        @Nullable String host,
        int hosts,
        int joined,
        String createdBy,
        Instant createdAt,
        Instant expiresAt,
        @Nullable String token) {}
