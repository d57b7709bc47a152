package dev.drover.persistence.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.persistence.Locks;
import dev.drover.persistence.Presence;
import dev.drover.persistence.journal.Damage;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.StatementContext;
import org.jspecify.annotations.Nullable;

/** One transaction that moves events from the outbox into the catalog and the feed. */
final class Drain<S> {
    private static final int BATCH = 2000;

    private static final String FIRST_MISSING = """
            SELECT persistence_id, min(expected) FROM (
                SELECT persistence_id, event.sequence_number,
                    coalesce(base.sequence_number, 0) + row_number() OVER (PARTITION BY persistence_id ORDER BY event.sequence_number) AS expected
                FROM event_journal event LEFT JOIN base USING (persistence_id)
                WHERE event.sequence_number > coalesce(base.sequence_number, 0)) numbered
            WHERE sequence_number <> expected GROUP BY persistence_id""";

    private final Projection<S> projection;
    private final Follower<S> follower;

    /** @param waiting how many events the outbox held, up to a batch */
    private record Written(String actor, long number, String manifest, String json, boolean replayed, int waiting) {}

    Drain(Projection<S> projection, Follower<S> follower) {
        this.follower = follower;
        this.projection = projection;
    }

    /** Returns whether it has caught up. Feed positions are given here, since journal rows do not commit in order. */
    boolean batch(Handle handle) {
        lock(handle);
        // Each statement goes by a key. A plan that was made while the journal was small would otherwise read all of it
        // each time.
        handle.execute("SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)");
        List<Written> events = new ArrayList<>(take(handle));
        if (events.isEmpty()) {
            return true;
        }
        boolean caughtUp =
                events.size() < BATCH && events.size() == events.get(0).waiting();
        if (!caughtUp) {
            events.addAll(takeRestOfWrites(handle, events));
        }
        Object actors = events.stream().map(Written::actor).distinct().toArray(String[]::new);
        Map<String, String> stored = storedStates(handle, actors);
        Set<String> damaged = new HashSet<>(DamagedActors.among(handle, actors));
        long position = Catalog.lastPosition(handle);
        Map<String, S> states = new LinkedHashMap<>();
        List<FeedEvent.Numbered> feed = new ArrayList<>();
        List<Spent> spent = new ArrayList<>();
        List<Follower.Change<S>> changes = new ArrayList<>();
        for (Written event : events) {
            if (damaged.contains(event.actor())) {
                continue;
            }
            Projection.Step<S> step;
            S before;
            try {
                before = states.computeIfAbsent(event.actor(), actor -> projection.restore(actor, stored.get(actor)));
                step = projection.evolve(before, event.manifest(), event.json());
            } catch (RuntimeException e) {
                DamagedActors.setAside(
                        handle, event.actor(), Damage.of(event.number(), e).why());
                damaged.add(event.actor());
                states.remove(event.actor());
                continue;
            }
            states.put(event.actor(), step.state());
            if (!event.replayed()) {
                spent.addAll(step.spent());
                Follower.Change<S> change = new Follower.Change<>(
                        event.actor(),
                        before,
                        step.state(),
                        step.at(),
                        step.event() == null ? null : step.event().reason());
                if (follower.minds(change)) {
                    changes.add(change);
                }
            }
            if (step.event() != null) {
                feed.add(new FeedEvent.Numbered(++position, step.event()));
            }
        }
        store(handle, states.keySet(), actor -> requireNonNull(states.get(actor)));
        append(handle, feed);
        Totals.add(handle, spent);
        follower.follow(handle, changes);
        handle.execute("SELECT pg_notify(?, ?)", Presence.FEED, Long.toString(position));
        return caughtUp;
    }

    /** Empties the catalog and puts the journal in the outbox. An actor that lacks events, as after pruning, starts from its snapshot. Returns the number of events. */
    int startOver(Handle handle) {
        lock(handle);
        handle.execute("TRUNCATE catalog, feed, damaged, outdated");
        handle.execute("""
                CREATE TEMPORARY TABLE base ON COMMIT DROP AS
                SELECT DISTINCT ON (persistence_id) persistence_id, sequence_number, snapshot_payload FROM snapshot
                WHERE sequence_number > (
                    SELECT count(*) FROM event_journal
                    WHERE persistence_id = snapshot.persistence_id AND sequence_number <= snapshot.sequence_number)
                ORDER BY persistence_id, sequence_number DESC""");
        Map<String, String> snapshots = handle.select("SELECT persistence_id, snapshot_payload FROM base")
                .map((row, context) -> Map.entry(row.getString(1), new String(row.getBytes(2), UTF_8)))
                .collectToMap(Map.Entry::getKey, Map.Entry::getValue);
        store(handle, snapshots.keySet(), actor -> projection.restore(actor, snapshots.get(actor)));
        handle.select(FIRST_MISSING)
                .map((row, context) -> Map.entry(row.getString(1), Damage.missing(row.getLong(2))))
                .list()
                .forEach(gap -> DamagedActors.setAside(
                        handle, gap.getKey(), gap.getValue().why()));
        int events =
                handle.execute("INSERT INTO outbox SELECT ordering, true FROM event_journal ON CONFLICT DO NOTHING");
        return events - handle.execute("""
                DELETE FROM outbox USING event_journal JOIN base USING (persistence_id)
                WHERE outbox.ordering = event_journal.ordering AND event_journal.sequence_number <= base.sequence_number""");
    }

    /** Derives again some of the rows that a migration has marked. Returns whether there were any. */
    boolean refreshOutdated(Handle handle) {
        lock(handle);
        Object actors = handle.select(
                        "DELETE FROM outdated WHERE actor IN (SELECT actor FROM outdated LIMIT 100) RETURNING actor")
                .mapTo(String.class)
                .list()
                .toArray(String[]::new);
        Map<String, String> stored = storedStates(handle, actors);
        store(handle, stored.keySet(), actor -> projection.restore(actor, stored.get(actor)));
        return ((String[]) actors).length > 0;
    }

    static void lock(Handle handle) {
        handle.execute("SELECT pg_advisory_xact_lock(" + Locks.DRAIN + ")");
    }

    // An actor writes again only once its last write has committed, so this order is each actor's own.
    private static List<Written> take(Handle handle) {
        return handle.select("""
                        WITH next AS (
                            SELECT ordering, persistence_id, sequence_number, event_ser_manifest, event_payload, octet_length(event_payload)
                                + coalesce((SELECT octet_length(state) FROM catalog WHERE actor = persistence_id), 0) AS bytes
                            FROM event_journal WHERE ordering = ANY (ARRAY(SELECT ordering FROM outbox ORDER BY ordering LIMIT ?))),
                        batch AS (
                            SELECT * FROM (SELECT *, sum(bytes) OVER (ORDER BY ordering) - bytes AS before FROM next) sized
                            WHERE before < ?),
                        taken AS (DELETE FROM outbox WHERE ordering = ANY (ARRAY(SELECT ordering FROM batch)))
                        SELECT persistence_id, sequence_number, event_ser_manifest, event_payload, replayed, (SELECT count(*) FROM next)
                        FROM batch JOIN outbox USING (ordering) ORDER BY ordering""", BATCH, Catalog.MOST_BYTES).map(Drain::written).list();
    }

    /**
     * A batch must not end inside a write, since the state between two of its events is one that no actor is ever in. The
     * events of one write have one timestamp.
     */
    private static List<Written> takeRestOfWrites(Handle handle, List<Written> events) {
        Map<String, Written> lastByActor = new LinkedHashMap<>();
        events.forEach(event -> lastByActor.put(event.actor(), event));
        List<Written> last = List.copyOf(lastByActor.values());
        return handle.select("""
                        WITH RECURSIVE same AS (
                            SELECT event.* FROM unnest(?::text[], ?::bigint[]) last (actor, number),
                            LATERAL (SELECT * FROM event_journal WHERE persistence_id = actor AND sequence_number = number LIMIT 1) event
                            UNION ALL SELECT event.* FROM same,
                            LATERAL (SELECT * FROM event_journal WHERE persistence_id = same.persistence_id
                                AND sequence_number = same.sequence_number + 1 AND write_timestamp = same.write_timestamp LIMIT 1) event),
                        taken AS (DELETE FROM outbox WHERE ordering = ANY (ARRAY(SELECT ordering FROM same)) RETURNING *)
                        SELECT persistence_id, sequence_number, event_ser_manifest, event_payload, replayed, 0
                        FROM same JOIN taken USING (ordering) ORDER BY ordering""", column(last, Written::actor), column(last, Written::number))
                .map(Drain::written)
                .list();
    }

    private static Written written(ResultSet row, StatementContext unused) throws SQLException {
        return new Written(
                row.getString(1),
                row.getLong(2),
                row.getString(3),
                new String(row.getBytes(4), UTF_8),
                row.getBoolean(5),
                row.getInt(6));
    }

    private static Map<String, String> storedStates(Handle handle, Object actors) {
        return handle.select("SELECT actor, state FROM catalog WHERE actor = ANY(?)", actors)
                .map((row, context) -> Map.entry(row.getString(1), row.getString(2)))
                .collectToMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    private void store(Handle handle, Set<String> actors, Function<String, S> states) {
        List<Listed> rows = new ArrayList<>();
        for (String actor : actors) {
            try {
                rows.add(projection.listed(actor, states.apply(actor)));
            } catch (RuntimeException e) {
                DamagedActors.setAside(handle, actor, "its state cannot be listed: " + e);
            }
        }
        List<Entry> entries = rows.stream().map(Listed::entry).toList();
        handle.execute(
                """
                INSERT INTO catalog (actor, listing, sort_key, name, status, host, owner, queue, finished, owing, state, demand, due,
                    account, submitted, backlog)
                SELECT * FROM unnest(?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::timestamptz[], ?::boolean[], ?::text[], ?::text[], ?::timestamptz[], ?::text[], ?::timestamptz[], ?::integer[])
                ON CONFLICT (actor) DO UPDATE
                SET name = excluded.name, status = excluded.status, host = excluded.host, owner = excluded.owner, queue = excluded.queue,
                    finished = excluded.finished, owing = excluded.owing, state = excluded.state, changed = now(), version = excluded.version,
                    demand = excluded.demand, due = excluded.due, account = excluded.account, backlog = excluded.backlog""",
                column(entries, Entry::actor),
                column(entries, Entry::listing),
                column(entries, Entry::sortKey),
                column(entries, Entry::name),
                column(entries, Entry::status),
                column(entries, Entry::host),
                column(entries, Entry::owner),
                column(entries, Entry::queue),
                column(entries, Entry::finished),
                column(entries, Entry::needsWaking),
                column(entries, Entry::state),
                column(rows, Listed::demand),
                column(rows, Listed::due),
                column(rows, Listed::account),
                column(rows, Listed::submitted),
                column(rows, Listed::backlog));
    }

    private static void append(Handle handle, List<FeedEvent.Numbered> feed) {
        List<FeedEvent> all = feed.stream().map(FeedEvent.Numbered::event).toList();
        handle.execute(
                """
                INSERT INTO feed (position, kind, id, type, at, status, host, reason, author)
                SELECT * FROM unnest(?::bigint[], ?::text[], ?::text[], ?::text[], ?::timestamptz[], ?::text[], ?::text[], ?::text[], ?::text[])""",
                column(feed, FeedEvent.Numbered::position),
                column(all, FeedEvent::kind),
                column(all, FeedEvent::id),
                column(all, FeedEvent::type),
                column(all, FeedEvent::at),
                column(all, FeedEvent::status),
                column(all, FeedEvent::host),
                column(all, FeedEvent::reason),
                column(all, FeedEvent::by));
    }

    /** PostgreSQL's text cannot hold a NUL, and one in an agent's words must not jam the catalog for good. */
    static <T> String[] column(List<T> rows, Function<T, ? extends @Nullable Object> field) {
        return rows.stream()
                .map(field)
                .map(value -> value == null ? null : value.toString().replace('\0', ' '))
                .toArray(String[]::new);
    }
}
