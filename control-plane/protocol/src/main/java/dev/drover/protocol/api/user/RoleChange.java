package dev.drover.protocol.api.user;

/** The body that gives a user another {@link Role}. */
public record RoleChange(String role) {}
