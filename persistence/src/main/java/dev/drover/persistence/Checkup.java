package dev.drover.persistence;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What the database says of its own health.
 *
 * @param unsafeSettings those of fsync and full_page_writes that are off
 * @param backlog the events that lists and the feed have yet to take in
 * @param servers those that were heard lately; {@code silentServers} are the rest of the roster
 */
public record Checkup(
        String version,
        Instant clock,
        List<String> unsafeSettings,
        int connections,
        int mostConnections,
        long backlog,
        int servers,
        int silentServers) {
    public static CompletableFuture<Checkup> take(Database database) {
        return database.query(handle -> handle.select("""
                SELECT split_part(current_setting('server_version'), ' ', 1), clock_timestamp(),
                    ARRAY(SELECT name FROM pg_settings WHERE name IN ('fsync', 'full_page_writes') AND setting = 'off'),
                    (SELECT sum(numbackends) FROM pg_stat_database), current_setting('max_connections')::int,
                    (SELECT count(*) FROM outbox),
                    count(*) FILTER (WHERE heard_at > now() - interval '5 s'),
                    count(*) FILTER (WHERE heard_at <= now() - interval '5 s')
                FROM server""")
                .map((row, context) -> new Checkup(
                        row.getString(1),
                        Rows.time(row, 2),
                        List.of((String[]) row.getArray(3).getArray()),
                        row.getInt(4),
                        row.getInt(5),
                        row.getLong(6),
                        row.getInt(7),
                        row.getInt(8)))
                .one());
    }
}
