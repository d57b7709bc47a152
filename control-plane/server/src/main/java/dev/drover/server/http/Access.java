package dev.drover.server.http;

import dev.drover.protocol.api.Role;
import dev.drover.server.auth.Caller;
import java.util.Locale;

/** Who may use a route: anyone, an agent, or a user with at least this role. */
enum Access {
    ANYONE,
    AGENT,
    VIEWER,
    USER,
    OPERATOR,
    ADMIN;

    boolean admits(Caller caller) {
        return switch (this) {
            case ANYONE -> true;
            case AGENT -> caller.role() == null;
            case VIEWER, USER, OPERATOR, ADMIN -> caller.isAtLeast(Role.valueOf(name()));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
