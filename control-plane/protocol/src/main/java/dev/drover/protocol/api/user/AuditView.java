package dev.drover.protocol.api.user;

import java.time.Instant;

/**
 * A change to something that has no events of its own.
 *
 * @param action such as {@code add-user} or {@code revoke-token}
 */
public record AuditView(String id, Instant at, String by, String action, String subject) {}
