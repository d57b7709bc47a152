package dev.drover.protocol.api.user;

import org.jspecify.annotations.Nullable;

/** The identity provider that people can sign in with. It has no issuer if there is none. */
public record ProviderView(@Nullable String issuer) {}
