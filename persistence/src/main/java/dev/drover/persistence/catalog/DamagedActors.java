package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jdbi.v3.core.Handle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The actors that were set aside because their events cannot be folded. They are in no list, and stop nothing else. */
public final class DamagedActors {
    private static final Logger LOG = LoggerFactory.getLogger(DamagedActors.class);
    private static final int LONGEST_REASON = 300;

    private final Database database;

    public record Damaged(String actor, String why) {}

    /** The first few by name, and how many there are. */
    public record Some(List<Damaged> first, long count) {}

    public DamagedActors(Database database) {
        this.database = database;
    }

    /** Returns at once. If it fails, whoever meets the actor next tries again. */
    public void setAside(String actor, String why) {
        var unused = database.change(handle -> {
            Drain.lock(handle);
            setAside(handle, actor, why);
            return actor;
        });
    }

    static void setAside(Handle handle, String actor, String why) {
        String words = why.substring(0, Math.min(why.length(), LONGEST_REASON)).replaceAll("\\p{Cntrl}", " ");
        if (handle.execute("INSERT INTO damaged VALUES (?, ?) ON CONFLICT DO NOTHING", actor, words) == 1) {
            LOG.error("{} is damaged, and was set aside: {}", actor, words);
        }
        handle.execute("DELETE FROM catalog WHERE actor = ?", actor);
    }

    static Set<String> among(Handle handle, Object actors) {
        return handle.select("SELECT actor FROM damaged WHERE actor = ANY(?)", actors)
                .mapTo(String.class)
                .set();
    }

    public CompletableFuture<Some> read(int limit) {
        return database.query(handle -> new Some(
                handle.select("SELECT actor, why FROM damaged ORDER BY actor LIMIT ?", limit)
                        .map((row, context) -> new Damaged(row.getString(1), row.getString(2)))
                        .list(),
                handle.select("SELECT count(*) FROM damaged").mapTo(long.class).one()));
    }
}
