package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import java.util.concurrent.CompletableFuture;

/** How far the catalog is behind the journal. */
public record Lag(long events, double seconds) {
    public static CompletableFuture<Lag> measure(Database database) {
        return database.query(handle -> handle.select("""
                SELECT count(*), coalesce(extract(epoch FROM now())
                    - (SELECT write_timestamp / 1000.0 FROM event_journal WHERE ordering = (SELECT min(ordering) FROM outbox)), 0)
                FROM outbox""")
                .map((row, context) -> new Lag(row.getLong(1), Math.max(0, row.getDouble(2))))
                .one());
    }
}
