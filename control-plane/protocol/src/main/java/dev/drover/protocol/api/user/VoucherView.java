package dev.drover.protocol.api.user;

import java.time.Instant;

/** A short-lived token for a Unix account that a host has vouched for. */
public record VoucherView(String token, Instant expiresAt) {}
