package dev.drover.persistence;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * How the database sees one server's {@link Presence}.
 *
 * @param connected it holds its lock, which a dead process loses at once, and every server does when the database restarts
 */
public record ServerHeartbeat(String address, Instant heardAt, boolean connected) {

    /** That of each server on the {@link Roster}. */
    public static CompletableFuture<List<ServerHeartbeat>> take(Database database) {
        return database.query(handle -> handle.select(
                        "SELECT address, heard_at, NOT pg_try_advisory_xact_lock(id) FROM server")
                .map((row, context) -> new ServerHeartbeat(row.getString(1), Rows.time(row, 2), row.getBoolean(3)))
                .list());
    }
}
