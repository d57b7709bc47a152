package dev.drover.protocol.api;

import java.time.Instant;

/** A user. The name is their Unix account, and the {@code owner} of their work. */
public record UserView(String name, Role role, Instant addedAt) {}
