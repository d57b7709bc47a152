package dev.drover.server.auth;

import dev.drover.protocol.api.user.Role;
import org.jspecify.annotations.Nullable;

/** Whoever presented a token, with the role that it gives them now. Only users have one. */
public record Caller(Kind kind, String name, @Nullable Role role) {
    public static final Caller NOBODY = new Caller(Kind.NOBODY, "anyone", null);

    public enum Kind {
        NOBODY,
        /** A user, with a token of their own. */
        USER,
        /** A Unix account, on the word of a host. */
        VOUCHED,
        HOST,
        /** The holder of a join token. The name is its invitation's id. */
        INVITED,
        /** The holder of a login link. The name is the link's id. */
        LOGIN
    }

    public boolean isAtLeast(Role least) {
        return role != null && role.compareTo(least) >= 0;
    }

    /** Whether they may change this owner's work, and read its secrets. */
    public boolean actsFor(String owner) {
        return isAtLeast(Role.OPERATOR) || (role != null && name.equals(owner));
    }
}
