package dev.drover.persistence;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jdbi.v3.core.Handle;

/** Who changed what has no events of its own, such as a user, a token or an image. A note commits with its change, or not at all. */
public final class Audit {
    private final Database database;

    public record Note(long id, Instant at, String by, String action, String subject) {}

    public Audit(Database database) {
        this.database = database;
    }

    static void note(Handle handle, String by, String action, String subject) {
        handle.execute("INSERT INTO audit (author, action, subject) VALUES (?, ?, ?)", by, action, subject);
    }

    public CompletableFuture<List<Note>> after(long id, int limit) {
        return database.query(handle -> handle.select(
                        "SELECT id, at, author, action, subject FROM audit WHERE id > ? ORDER BY id LIMIT ?", id, limit)
                .map((row, context) -> new Note(
                        row.getLong(1), Rows.time(row, 2), row.getString(3), row.getString(4), row.getString(5)))
                .list());
    }
}
