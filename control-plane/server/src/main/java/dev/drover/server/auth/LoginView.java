package dev.drover.server.auth;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A login link's secret, or the token for which it was exchanged.
 *
 * @param id by which the token can be revoked; absent for a link's secret, and for a token from a host's socket
 */
public record LoginView(
        String token, Instant expiresAt, @Nullable String id) {}
