package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Finds one user's work in the catalog, without fetching its states, which can take a megabyte each. */
public final class Owners {
    /** PostgreSQL refuses JSON that holds a NUL anywhere. */
    private static final String OWNED = "replace(state, '\\u0000', '\\u0020')::json ->> 'owner' = ?";

    private final Database database;

    public Owners(Database database) {
        this.database = database;
    }

    /** Those of the actors that are the owner's. */
    public CompletableFuture<Set<String>> among(Collection<String> actors, String owner) {
        Object names = actors.toArray(String[]::new);
        return database.query(
                handle -> handle.select("SELECT actor FROM catalog WHERE actor = ANY(?) AND " + OWNED, names, owner)
                        .mapTo(String.class)
                        .set());
    }

    /** The owner's first actors of this name. No statuses means any. */
    public CompletableFuture<List<String>> named(
            String listing, String name, List<String> statuses, String owner, int limit) {
        return database.query(handle -> handle.select(
                        "SELECT actor FROM catalog WHERE listing = ? AND name = ? AND (? OR status = ANY(?)) AND "
                                + OWNED + " ORDER BY sort_key LIMIT ?",
                        listing,
                        name,
                        statuses.isEmpty(),
                        statuses.toArray(String[]::new),
                        owner,
                        limit)
                .mapTo(String.class)
                .list());
    }
}
