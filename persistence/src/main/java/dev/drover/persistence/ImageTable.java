package dev.drover.persistence;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jdbi.v3.core.statement.StatementContext;

/** The register of images. Their bytes are in files, named by checksum. */
public final class ImageTable {
    private static final String COLUMNS = "name, format, size_bytes, virtual_size_bytes, sha256, owner, added_at";

    private final Database database;

    public record Image(
            String name,
            String format,
            long sizeBytes,
            long virtualSizeBytes,
            String sha256,
            String owner,
            Instant addedAt) {}

    public ImageTable(Database database) {
        this.database = database;
    }

    /** Gives the image that has the name afterwards: this one, or one that had it already. */
    public CompletableFuture<Image> add(Image image) {
        return database.query(handle -> handle.select(
                        "INSERT INTO image (" + COLUMNS + ") VALUES (?, ?, ?, ?, ?, ?, ?)"
                                + " ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING " + COLUMNS,
                        image.name(),
                        image.format(),
                        image.sizeBytes(),
                        image.virtualSizeBytes(),
                        image.sha256(),
                        image.owner(),
                        image.addedAt().atOffset(ZoneOffset.UTC))
                .map(ImageTable::read)
                .one());
    }

    public CompletableFuture<List<Image>> named(Collection<String> names) {
        return select("name = ANY(?) ORDER BY name", (Object) names.toArray(String[]::new));
    }

    public CompletableFuture<List<Image>> after(String name, int limit) {
        return select("name > ? ORDER BY name LIMIT ?", name, limit);
    }

    public CompletableFuture<Set<String>> checksums() {
        return database.query(handle ->
                handle.select("SELECT sha256 FROM image").mapTo(String.class).set());
    }

    public CompletableFuture<Integer> delete(String name) {
        return database.query(handle -> handle.execute("DELETE FROM image WHERE name = ?", name));
    }

    private CompletableFuture<List<Image>> select(String condition, Object... arguments) {
        return database.query(handle -> handle.select("SELECT " + COLUMNS + " FROM image WHERE " + condition, arguments)
                .map(ImageTable::read)
                .list());
    }

    private static Image read(ResultSet row, StatementContext context) throws SQLException {
        return new Image(
                row.getString(1),
                row.getString(2),
                row.getLong(3),
                row.getLong(4),
                row.getString(5),
                row.getString(6),
                row.getObject(7, OffsetDateTime.class).toInstant());
    }
}
