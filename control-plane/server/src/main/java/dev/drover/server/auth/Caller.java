package dev.drover.server.auth;

import dev.drover.protocol.api.Role;
import org.jspecify.annotations.Nullable;

/** Whoever presented a token, with the role that they have now. An agent has none. */
public record Caller(String name, @Nullable Role role) {
    public static final Caller AGENT = new Caller("agent", null);

    public boolean isAtLeast(Role least) {
        return role != null && role.compareTo(least) >= 0;
    }

    /** Whether they may change this owner's work, and read its secrets. */
    public boolean actsFor(String owner) {
        return isAtLeast(Role.OPERATOR) || (role != null && name.equals(owner));
    }
}
