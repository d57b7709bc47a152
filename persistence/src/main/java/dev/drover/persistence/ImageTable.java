package dev.drover.persistence;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The register of images, within one transaction. Their bytes are in files, named by checksum. */
public final class ImageTable {
    private static final String COLUMNS =
            "name, format, size_bytes, virtual_size_bytes, sha256, owner, added_at, shared, users";

    /** Its argument is the entries that stand for a user in a list of users. */
    private static final String SHARED_WITH = "(shared AND (users IS NULL OR users && ?::text[]))";

    private final Handle handle;

    public record Image(
            String name,
            String format,
            long sizeBytes,
            long virtualSizeBytes,
            String sha256,
            String owner,
            Instant addedAt,
            boolean shared,
            @Nullable List<String> users) {}

    ImageTable(Handle handle) {
        this.handle = handle;
    }

    /** False if its owner has another of that name, or if it is shared and another of that name is. */
    public boolean add(Image image) {
        return handle.execute(
                        "INSERT INTO image (" + COLUMNS
                                + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING",
                        image.name(),
                        image.format(),
                        image.sizeBytes(),
                        image.virtualSizeBytes(),
                        image.sha256(),
                        image.owner(),
                        image.addedAt().atOffset(ZoneOffset.UTC),
                        image.shared())
                == 1;
    }

    /** All of that name: the user's own first, and then the one that is shared. */
    public List<Image> named(String name, String user) {
        return select("name = ? ORDER BY owner <> ?, NOT shared, owner LIMIT 10", name, user);
    }

    /** With a user, only their own and those that are shared. */
    public List<Image> after(String name, String owner, @Nullable String user, Set<String> entries, int limit) {
        return select(
                "(name, owner) > (?, ?) AND (" + SHARED_WITH
                        + " OR owner = coalesce(?, owner)) ORDER BY name, owner LIMIT ?",
                name,
                owner,
                entries.toArray(String[]::new),
                user,
                limit);
    }

    public long bytesOf(String owner) {
        return handle.select("SELECT coalesce(sum(size_bytes), 0) FROM image WHERE owner = ?", owner)
                .mapTo(long.class)
                .one();
    }

    /** False if another of that name is shared. */
    public boolean setShared(Image image, boolean shared, @Nullable List<String> users) {
        return handle.execute(
                        "UPDATE image SET users = ?::text[], shared = ? WHERE name = ? AND owner = ? AND NOT (? AND EXISTS (SELECT FROM image other WHERE other.name = image.name AND other.owner <> image.owner AND other.shared))",
                        Rows.texts(users),
                        shared,
                        image.name(),
                        image.owner(),
                        shared)
                == 1;
    }

    public List<Image> all() {
        return select("true ORDER BY name");
    }

    /** Keeps the user's own image of that name, or else the shared one, from being deleted for as long as the VM exists. */
    public Optional<Image> hold(String name, String user, Set<String> entries, long vm) {
        Optional<Image> image = select(
                        "name = ? AND (" + SHARED_WITH + " OR owner = ?) ORDER BY owner <> ? LIMIT 1 FOR KEY SHARE",
                        name,
                        entries.toArray(String[]::new),
                        user,
                        user)
                .stream()
                .findFirst();
        image.ifPresent(found -> {
            handle.execute(
                    "INSERT INTO image_use (vm, image, owner) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    vm,
                    name,
                    found.owner());
            handle.execute(
                    "UPDATE image SET temporary_until = now() WHERE name = ? AND owner = ? AND temporary_until > now()",
                    name,
                    found.owner());
        });
        return image;
    }

    /** It is to go with the last VM that uses it, or after a day if none does. */
    public void makeTemporary(String name, String owner) {
        handle.execute(
                "UPDATE image SET temporary_until = now() + interval '1 day' WHERE name = ? AND owner = ?",
                name,
                owner);
    }

    /** Those that were uploaded for this VM alone go with it to its new owner. */
    public int handOver(long vm, String owner) {
        return handle.execute("""
                WITH moved AS (
                    UPDATE image SET owner = ? FROM image_use own
                    WHERE own.vm = ? AND (own.image, own.owner) = (image.name, image.owner) AND temporary_until IS NOT NULL
                    RETURNING own.image, own.owner AS former)
                UPDATE image_use SET owner = ? FROM moved WHERE (image_use.image, image_use.owner) = (moved.image, moved.former)""", owner, vm, owner);
    }

    /** The temporary ones that are no longer needed. */
    public List<Image> lapsed() {
        return select(
                "temporary_until <= now() AND NOT EXISTS (SELECT FROM image_use WHERE image_use.image = name AND image_use.owner = image.owner) FOR UPDATE SKIP LOCKED");
    }

    /** No VM can take it up until the transaction ends. */
    public Optional<Image> lock(String name, String owner) {
        return select("name = ? AND owner = ? FOR UPDATE", name, owner).stream().findFirst();
    }

    public Optional<Long> firstHolder(Image image) {
        return handle.select(
                        "SELECT vm FROM image_use WHERE image = ? AND owner = ? ORDER BY vm LIMIT 1",
                        image.name(),
                        image.owner())
                .mapTo(long.class)
                .findFirst();
    }

    public void delete(Image image) {
        handle.execute("DELETE FROM image WHERE name = ? AND owner = ?", image.name(), image.owner());
        disown(image.sha256());
    }

    /** Keeps these bytes until the upload ends. They then go, unless some image has them. */
    public int beginUpload(String upload, String sha256) {
        disown(sha256);
        return handle.execute(
                "INSERT INTO image_upload VALUES (?, ?, now() + interval '15 min') ON CONFLICT DO NOTHING",
                upload,
                sha256);
    }

    public int endUpload(String upload) {
        return handle.execute("DELETE FROM image_upload WHERE id = ? OR lapses_at < now()", upload);
    }

    /** Whether the cluster is meant to have several servers, however many are up. */
    public boolean hasSeveralServers() {
        return handle.select("SELECT several_servers FROM cluster")
                .mapTo(boolean.class)
                .one();
    }

    public int setSeveralServers(boolean several) {
        return handle.execute("UPDATE cluster SET several_servers = ? WHERE several_servers <> ?", several, several);
    }

    /** Says that these bytes may go, unless some image has them. */
    private void disown(String sha256) {
        handle.execute("INSERT INTO deleted_image VALUES (?) ON CONFLICT DO NOTHING", sha256);
    }

    /** Bytes that are merely unknown are not among them: the database may have come from a backup. */
    public List<String> disowned(Collection<String> checksums) {
        Object asked = checksums.toArray(String[]::new);
        return handle.select(
                        "SELECT sha256 FROM deleted_image WHERE sha256 = ANY(?) EXCEPT SELECT sha256 FROM image"
                                + " EXCEPT SELECT sha256 FROM image_upload WHERE lapses_at >= now()",
                        asked)
                .mapTo(String.class)
                .list();
    }

    private List<Image> select(String condition, @Nullable Object... arguments) {
        return handle.select("SELECT " + COLUMNS + " FROM image WHERE " + condition, arguments)
                .map((row, context) -> new Image(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getString(5),
                        row.getString(6),
                        Rows.time(row, 7),
                        row.getBoolean(8),
                        Rows.textsOrNull(row, 9)))
                .list();
    }
}
