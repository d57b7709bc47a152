package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.StatementContext;

/** Reads the catalog and the feed as they stand. A reader that needs them fresh asks the {@link CatalogKeeper} first. */
public final class Catalog {
    /** Bounds what is read at once, since one job with its script can take a megabyte. */
    static final int MOST_BYTES = 16 << 20;

    private static final String COLUMNS =
            "actor, listing, sort_key, name, status, host, owner, queue, finished, owing, state";
    private static final String ENTRIES = "SELECT " + COLUMNS + " FROM catalog WHERE ";
    private static final String FEED =
            "SELECT position, kind, id, type, at, status, host, reason, author FROM feed WHERE ";

    private final Database database;

    /** Rows in order: as many as were asked for, or fewer if they are large. */
    public record Slice(List<Entry> entries, boolean more) {
        public Entry last() {
            return entries.get(entries.size() - 1);
        }
    }

    public Catalog(Database database) {
        this.database = database;
    }

    public CompletableFuture<Slice> list(Filter filter, String afterSortKey, int limit) {
        List<Object> arguments = new ArrayList<>();
        return slice(filter.query(COLUMNS, afterSortKey, limit + 1, arguments), arguments, "sort_key", limit);
    }

    public CompletableFuture<List<Entry>> of(Collection<String> actors) {
        Object names = actors.toArray(String[]::new);
        return database.query(handle -> handle.select(ENTRIES + "actor = ANY(?)", names)
                .map((row, context) -> entry(row))
                .list());
    }

    /** A page of the actors that have unfinished business, by name. */
    public CompletableFuture<Slice> owing(String afterActor, int limit) {
        return slice(ENTRIES + "owing AND actor > ?", List.of(afterActor), "actor", limit);
    }

    /** Those of the actors that are the owner's. */
    public CompletableFuture<Set<String>> owned(Collection<String> actors, String owner) {
        Object names = actors.toArray(String[]::new);
        return database.query(
                handle -> handle.select("SELECT actor FROM catalog WHERE actor = ANY(?) AND owner = ?", names, owner)
                        .mapTo(String.class)
                        .set());
    }

    public CompletableFuture<List<Happening.Numbered>> feed(long afterPosition, int limit) {
        return database.query(handle -> feed(handle, afterPosition, limit));
    }

    static List<Happening.Numbered> feed(Handle handle, long afterPosition, int limit) {
        return happenings(handle, "position > ? ORDER BY position LIMIT ?", afterPosition, limit);
    }

    public CompletableFuture<List<Happening.Numbered>> history(String kind, String id, long afterPosition, int limit) {
        return database.query(handle -> happenings(
                handle,
                "kind = ? AND id = ? AND position > ? ORDER BY position LIMIT ?",
                kind,
                id,
                afterPosition,
                limit));
    }

    public CompletableFuture<Long> lastPosition() {
        return database.query(Catalog::lastPosition);
    }

    static long lastPosition(Handle handle) {
        return handle.select("SELECT coalesce(max(position), 0) FROM feed")
                .mapTo(long.class)
                .one();
    }

    private CompletableFuture<Slice> slice(String rows, List<Object> arguments, String order, int limit) {
        String sql = String.format(Locale.ROOT, """
                SELECT * FROM (
                    SELECT *, count(*) OVER () AS found, sum(octet_length(state)) OVER (ORDER BY %2$s) - octet_length(state) AS before
                    FROM (%1$s ORDER BY %2$s LIMIT %3$d + 1) wanted) sized
                WHERE before < %4$d ORDER BY %2$s LIMIT %3$d""", rows, order, limit, MOST_BYTES);
        return database.query(handle -> handle.select(sql, arguments.toArray()).scanResultSet((results, context) -> {
            List<Entry> entries = new ArrayList<>();
            int found = 0;
            for (ResultSet row = results.get(); row.next(); ) {
                entries.add(entry(row));
                found = row.getInt("found");
            }
            return new Slice(entries, found > entries.size());
        }));
    }

    private static List<Happening.Numbered> happenings(Handle handle, String condition, Object... arguments) {
        return handle.select(FEED + condition, arguments)
                .map(Catalog::happening)
                .list();
    }

    private static Entry entry(ResultSet row) throws SQLException {
        OffsetDateTime finished = row.getObject(9, OffsetDateTime.class);
        return new Entry(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                row.getString(6),
                row.getString(7),
                row.getString(8),
                finished == null ? null : finished.toInstant(),
                row.getBoolean(10),
                row.getString(11));
    }

    private static Happening.Numbered happening(ResultSet row, StatementContext context) throws SQLException {
        Instant at = row.getObject(5, OffsetDateTime.class).toInstant();
        return new Happening.Numbered(
                row.getLong(1),
                new Happening(
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        at,
                        row.getString(6),
                        row.getString(7),
                        row.getString(8),
                        row.getString(9)));
    }
}
