package dev.drover.protocol.api.user;

import java.time.Instant;

/** A Unix account that gets no token from a host. */
public record ShutOutView(String name, Instant since) {}
