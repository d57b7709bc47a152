package dev.drover.persistence;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The tokens that every server accepts, by their SHA-256. The tokens themselves are never stored. */
public final class TokenTable {
    private final Database database;

    /** The origin names the file that holds it: a new token from the same origin replaces the old. */
    public record Token(String origin, String sha256, String name, String role) {}

    public TokenTable(Database database) {
        this.database = database;
    }

    public void put(Token token) {
        database.transact(handle -> {
            handle.execute("""
                    INSERT INTO token (origin, sha256, name, role) VALUES (?, ?, ?, ?)
                    ON CONFLICT (origin) DO UPDATE SET sha256 = excluded.sha256, name = excluded.name""", token.origin(), token.sha256(), token.name(), token.role());
            return handle.execute("NOTIFY " + Presence.TOKENS);
        });
    }

    public CompletableFuture<List<Token>> all() {
        return database.query(handle -> handle.select("SELECT origin, sha256, name, role FROM token ORDER BY origin")
                .map((row, context) ->
                        new Token(row.getString(1), row.getString(2), row.getString(3), row.getString(4)))
                .list());
    }
}
