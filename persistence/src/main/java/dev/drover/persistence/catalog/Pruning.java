package dev.drover.persistence.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Database;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Removes old history, a little in each transaction, so that nothing else waits for long. */
public final class Pruning {
    private static final String BEFORE = "now() - :seconds * interval '1 second'";

    private static final String FINISHED =
            "SELECT actor, split_part(actor, '|', 2) AS id FROM catalog WHERE listing IN ('job', 'vm') AND NOT owing AND (status = 'deleted' OR listing = 'job' AND status IN ('succeeded', 'failed', 'cancelled')) AND changed < "
                    + BEFORE + " ORDER BY changed LIMIT 1000";

    /** An array goes after its members, since one that has no actor is taken for cancelled. */
    private static final String WORK = """
            WITH old AS (%s),
            members AS (
                SELECT member.actor FROM old JOIN catalog member ON member.listing = 'job/' || old.id
                WHERE old.actor LIKE 'array|%%' AND NOT member.owing LIMIT 1000),
            doomed AS (
                SELECT actor FROM members UNION ALL SELECT actor FROM old
                WHERE actor NOT LIKE 'array|%%' OR NOT EXISTS (SELECT FROM catalog WHERE listing = 'job/' || old.id)),
            journal AS (DELETE FROM event_journal WHERE persistence_id = ANY (ARRAY(SELECT actor FROM doomed))),
            snapshots AS (DELETE FROM snapshot WHERE persistence_id = ANY (ARRAY(SELECT actor FROM doomed)))
            DELETE FROM catalog WHERE actor = ANY (ARRAY(SELECT actor FROM doomed))""".formatted(FINISHED);

    /** Only a prefix that a snapshot covers: a replay would stop at a gap. The catalog may not yet have taken in the newest. */
    private static final String BEHIND_SNAPSHOTS = """
            DELETE FROM event_journal WHERE ordering = ANY (ARRAY(
                SELECT old.ordering FROM (SELECT persistence_id, min(sequence_number) AS covered FROM snapshot GROUP BY persistence_id) taken,
                LATERAL (SELECT ordering, max(write_timestamp) OVER (ORDER BY sequence_number) AS written
                    FROM event_journal WHERE persistence_id = taken.persistence_id AND sequence_number < covered
                    ORDER BY sequence_number LIMIT 10000) old
                WHERE to_timestamp(written / 1000) < %s AND old.ordering < (SELECT coalesce(min(ordering), 9223372036854775807) FROM outbox) LIMIT 10000))""".formatted(BEFORE);

    /** A prefix too, and never the last, from which the positions go on. */
    private static final String FEED = """
            WITH first AS (SELECT position, at FROM feed ORDER BY position LIMIT 10000)
            DELETE FROM feed WHERE position < (
                SELECT least(min(position) FILTER (WHERE at >= %s), max(position)) FROM first)""".formatted(BEFORE);

    /** Ahead of the work, or a late retry would be given the id of a job that is gone, and make it again. */
    private static final String KEYS =
            "DELETE FROM idempotency_key WHERE ctid = ANY (ARRAY(SELECT ctid FROM idempotency_key WHERE used_at < "
                    + BEFORE + " LIMIT 10000))";

    private static final String MEMBER_NUMBERS = "DELETE FROM member_numbers WHERE made_at < " + BEFORE
            + " AND NOT EXISTS (SELECT FROM catalog WHERE actor = 'array|' || array_id)";

    /** What is left behind when a channel is no longer set up. A sender drops its own old notices sooner. */
    private static final String NOTICES = """
            WITH unused AS (DELETE FROM stopwatch WHERE NOT EXISTS (SELECT FROM catalog WHERE actor = stopwatch.actor))
            DELETE FROM notice WHERE id = ANY (ARRAY(SELECT id FROM notice WHERE made_at < least(%s, now() - interval '2 days') LIMIT 10000))""".formatted(BEFORE);

    private Pruning() {}

    /** Completes when nothing older than this is left. */
    public static CompletableFuture<Void> run(Database database, long seconds) {
        CompletableFuture<Void> done = completedFuture(null);
        for (String step : List.of(KEYS, WORK, MEMBER_NUMBERS, BEHIND_SNAPSHOTS, FEED, NOTICES)) {
            done = done.thenCompose(before -> repeat(database, step, seconds));
        }
        return done;
    }

    private static CompletableFuture<Void> repeat(Database database, String step, long seconds) {
        return database.change(handle -> {
                    Drain.lock(handle);
                    return handle.createUpdate(step).bind("seconds", seconds).execute();
                })
                .thenCompose(removed -> removed == 0 ? completedFuture(null) : repeat(database, step, seconds));
    }
}
