package dev.drover.persistence.notice;

import dev.drover.persistence.Locks;
import dev.drover.persistence.Rows;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The stopwatches of running jobs, within a transaction that holds the drain's lock. */
public record StopwatchTable(Handle handle) {
    private static final int AT_ONCE = 50;

    /** The job is its state in the catalog, if it has one. */
    public record Due(
            String actor, String stopwatch, @Nullable String job) {}

    public @Nullable String get(String actor) {
        return handle.select("SELECT state FROM stopwatch WHERE actor = ?", actor)
                .mapTo(String.class)
                .findOne()
                .orElse(null);
    }

    public void put(String actor, String stopwatch, @Nullable Instant due) {
        handle.execute(
                "INSERT INTO stopwatch VALUES (?, ?, ?::timestamptz) ON CONFLICT (actor) DO UPDATE SET state = excluded.state, due = excluded.due",
                actor,
                stopwatch,
                due == null ? null : due.toString());
    }

    public void remove(String actor) {
        handle.execute("DELETE FROM stopwatch WHERE actor = ?", actor);
    }

    /** Needs no lock. */
    public Optional<Instant> nextDue() {
        return handle.select("SELECT due FROM stopwatch WHERE due IS NOT NULL ORDER BY due LIMIT 1")
                .map((row, context) -> Rows.time(row, 1))
                .findOne();
    }

    /** Takes the drain's lock, and gives the first few. */
    public List<Due> due(Instant now) {
        handle.execute("SELECT pg_advisory_xact_lock(" + Locks.DRAIN + ")");
        return handle.select(
                        "SELECT actor, stopwatch.state, catalog.state FROM stopwatch LEFT JOIN catalog USING (actor) WHERE stopwatch.due <= ?::timestamptz ORDER BY stopwatch.due LIMIT ?",
                        now.toString(),
                        AT_ONCE)
                .map((row, context) -> new Due(row.getString(1), row.getString(2), row.getString(3)))
                .list();
    }
}
