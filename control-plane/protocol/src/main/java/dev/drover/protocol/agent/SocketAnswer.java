package dev.drover.protocol.agent;

import org.jspecify.annotations.Nullable;

/**
 * What an agent writes to whoever connects to its Unix socket, before it hangs up. The caller sends nothing.
 *
 * @param url the servers', with commas between them
 * @param authority the certificates to trust, as PEM, unless the system's will do
 * @param token absent if the caller is refused, with the HTTP {@code status} and the {@code detail} of that
 */
public record SocketAnswer(
        String url,
        @Nullable String authority,
        @Nullable String token,
        @Nullable Integer status,
        @Nullable String detail) {}
