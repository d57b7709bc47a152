package dev.drover.persistence.catalog;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.Database;
import dev.drover.persistence.Rows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.StatementContext;
import org.jspecify.annotations.Nullable;

/** Reads the catalog and the feed as they stand. A reader that needs them fresh asks the {@link CatalogKeeper} first. */
public final class Catalog {
    /** Bounds what is read at once, since one job with its script can take a megabyte. */
    public static final int MOST_BYTES = 16 << 20;

    private static final String COLUMNS =
            "actor, listing, sort_key, name, status, host, owner, queue, finished, owing, state, account, submitted";
    private static final String HEADS =
            "actor, sort_key, name, status, host, owner, queue, account, submitted, finished, version, octet_length(state) AS bytes";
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
        return slice(filter.query(COLUMNS, afterSortKey, limit + 1, arguments), arguments, filter.order(), limit);
    }

    /** Like {@link #list}, but only their names. */
    public CompletableFuture<List<String>> actors(Filter filter, String afterSortKey, int limit) {
        List<Object> arguments = new ArrayList<>();
        String sql = "SELECT actor FROM (" + filter.query(HEADS, afterSortKey, limit, arguments) + ") heads ORDER BY "
                + filter.order() + " LIMIT " + limit;
        return database.query(handle ->
                handle.select(sql, arguments.toArray()).mapTo(String.class).list());
    }

    /** Turns a row's state into what is shown of it, and may remember that for as long as the row's version is the same. */
    public interface Renderer<T> {
        @Nullable
        T remembered(String actor, long version);

        T render(String actor, long version, String state);
    }

    /** The key is absent if there is no more. */
    public record Rendered<T>(List<T> items, @Nullable String lastSortKey) {}

    /** Like {@link #list}, but fetches only the states that the renderer does not remember. */
    public <T> CompletableFuture<Rendered<T>> render(
            Filter filter, String afterSortKey, int limit, Renderer<T> renderer) {
        List<Object> arguments = new ArrayList<>();
        String heads = "SELECT actor, version, bytes, sort_key FROM ("
                + filter.query(HEADS, afterSortKey, limit + 1, arguments) + ") heads ORDER BY " + filter.order()
                + " LIMIT " + (limit + 1);
        return database.change(handle -> {
            handle.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            List<@Nullable T> items = new ArrayList<>();
            Map<String, Integer> missing = new HashMap<>();
            String last = handle.select(heads, arguments.toArray())
                    .scanResultSet((results, context) -> {
                        String sortKey = null;
                        long bytes = 0;
                        for (ResultSet row = results.get(); row.next(); bytes += row.getInt(3)) {
                            if (items.size() == limit || bytes >= MOST_BYTES) {
                                return Optional.ofNullable(sortKey);
                            }
                            String actor = row.getString(1);
                            sortKey = row.getString(4);
                            T known = renderer.remembered(actor, row.getLong(2));
                            if (known == null) {
                                missing.put(actor, items.size());
                            }
                            items.add(known);
                        }
                        return Optional.<String>empty();
                    })
                    .orElse(null);
            if (!missing.isEmpty()) {
                handle.select("SELECT actor, version, state FROM catalog WHERE actor = ANY(?)", (Object)
                                missing.keySet().toArray(String[]::new))
                        .map((row, context) -> Map.entry(
                                requireNonNull(missing.get(row.getString(1))),
                                renderer.render(row.getString(1), row.getLong(2), row.getString(3))))
                        .forEach(found -> items.set(found.getKey(), found.getValue()));
            }
            return new Rendered<>(items.stream().<T>map(Objects::requireNonNull).toList(), last);
        });
    }

    public CompletableFuture<List<Entry>> of(Collection<String> actors) {
        Object names = actors.toArray(String[]::new);
        return database.query(handle -> handle.select(ENTRIES + "actor = ANY(?)", names)
                .map((row, context) -> entry(row))
                .list());
    }

    /** The actors that have no row because they were set aside, among those whose names begin so. */
    public CompletableFuture<List<String>> damaged(String prefix) {
        return database.query(handle -> handle.select("SELECT actor FROM damaged WHERE starts_with(actor, ?)", prefix)
                .mapTo(String.class)
                .list());
    }

    /** The members of all arrays that wait without the scheduler knowing of them. */
    public CompletableFuture<Long> backlog() {
        return database.query(
                handle -> handle.select("SELECT coalesce(sum(backlog), 0) FROM catalog WHERE backlog IS NOT NULL")
                        .mapTo(long.class)
                        .one());
    }

    public record Amount(long items, long bytes) {}

    /** Of the owner's jobs, arrays and VMs in these states. */
    public CompletableFuture<Amount> amount(String owner, Collection<String> statuses) {
        Object wanted = statuses.toArray(String[]::new);
        return database.query(handle -> handle.select(
                        "SELECT count(*), coalesce(sum(octet_length(state)), 0) FROM catalog WHERE listing IN ('job', 'vm') AND status = ANY(?) AND finished IS NULL AND owner = ?",
                        wanted,
                        owner)
                .map((row, context) -> new Amount(row.getLong(1), row.getLong(2)))
                .one());
    }

    /** Some job, array or VM in one of these states whose state holds the text. */
    public CompletableFuture<Optional<String>> anyNaming(String text, Collection<String> statuses) {
        Object wanted = statuses.toArray(String[]::new);
        return database.query(handle -> handle.select(
                        "SELECT actor FROM catalog WHERE listing IN ('job', 'vm') AND status = ANY(?) AND finished IS NULL AND strpos(state, ?) > 0 LIMIT 1",
                        wanted,
                        text)
                .mapTo(String.class)
                .findOne());
    }

    /** The same for one that is charged to the account. */
    public CompletableFuture<Optional<String>> anyChargedTo(String account, Collection<String> statuses) {
        Object wanted = statuses.toArray(String[]::new);
        return database.query(handle -> handle.select(
                        "SELECT actor FROM catalog WHERE listing IN ('job', 'vm') AND status = ANY(?) AND finished IS NULL AND account = ? LIMIT 1",
                        wanted,
                        account)
                .mapTo(String.class)
                .findOne());
    }

    /** Those of the actors that are the owner's. */
    public CompletableFuture<Set<String>> owned(Collection<String> actors, String owner) {
        Object names = actors.toArray(String[]::new);
        return database.query(
                handle -> handle.select("SELECT actor FROM catalog WHERE actor = ANY(?) AND owner = ?", names, owner)
                        .mapTo(String.class)
                        .set());
    }

    public CompletableFuture<List<FeedEvent.Numbered>> feed(long afterPosition, int limit) {
        return database.query(handle -> feed(handle, afterPosition, limit));
    }

    static List<FeedEvent.Numbered> feed(Handle handle, long afterPosition, int limit) {
        return events(handle, "position > ? ORDER BY position LIMIT ?", afterPosition, limit);
    }

    public CompletableFuture<List<FeedEvent.Numbered>> history(String kind, String id, long afterPosition, int limit) {
        return database.query(handle -> events(
                handle,
                "kind = ? AND id = ? AND position > ? ORDER BY position LIMIT ?",
                kind,
                id,
                afterPosition,
                limit));
    }

    /** Of a lockspace, with the comings and goings of its hosts. */
    public CompletableFuture<List<FeedEvent.Numbered>> historyOfLockspace(String name, long afterPosition, int limit) {
        return database.query(handle -> events(handle, """
                (kind, id) IN (SELECT 'lockspace', ? UNION ALL SELECT 'membership', sort_key FROM catalog WHERE listing = 'membership' AND name = ?)
                AND position > ? ORDER BY position LIMIT ?""", name, name, afterPosition, limit));
    }

    public CompletableFuture<List<FeedEvent.Numbered>> historyWithin(
            String kind, String id, String typePrefix, String reason, long afterPosition, int limit) {
        return database.query(handle -> events(
                handle,
                "kind = ? AND id = ? AND starts_with(type, ?) AND reason = ? AND position > ? ORDER BY position LIMIT ?",
                kind,
                id,
                typePrefix,
                reason,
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

    private static List<FeedEvent.Numbered> events(Handle handle, String condition, Object... arguments) {
        return handle.select(FEED + condition, arguments).map(Catalog::event).list();
    }

    private static Entry entry(ResultSet row) throws SQLException {

        return new Entry(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                row.getString(6),
                row.getString(7),
                row.getString(8),
                Rows.timeOrNull(row, 9),
                row.getBoolean(10),
                row.getString(11));
    }

    private static FeedEvent.Numbered event(ResultSet row, StatementContext context) throws SQLException {
        Instant at = Rows.time(row, 5);
        return new FeedEvent.Numbered(
                row.getLong(1),
                new FeedEvent(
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
