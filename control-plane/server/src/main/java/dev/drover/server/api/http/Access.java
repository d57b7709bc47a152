package dev.drover.server.api.http;

import dev.drover.protocol.api.user.Role;
import dev.drover.server.auth.Caller;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Who may use a route: anyone, the holder of a join token or of a login link, the host in its path, or a user with at least
 * this role.
 */
public enum Access {
    ANYONE,
    INVITED,
    LOGIN,
    AGENT,
    VIEWER,
    USER,
    OPERATOR,
    ADMIN;

    boolean admits(Caller caller, @Nullable String host) {
        return switch (this) {
            case ANYONE -> true;
            case INVITED -> caller.kind() == Caller.Kind.INVITED;
            case LOGIN -> caller.kind() == Caller.Kind.LOGIN;
            case AGENT -> caller.kind() == Caller.Kind.HOST && caller.name().equals(host);
            case VIEWER, USER, OPERATOR, ADMIN -> caller.isAtLeast(Role.valueOf(name()));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
