package dev.drover.server.auth;

/** Whoever presented a token. */
public record Caller(String name, Role role) {

    public enum Role {
        /** Everything but an agent's routes. */
        ADMIN,
        /** An agent's routes, and nothing else. */
        AGENT
    }
}
