package dev.drover.persistence;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;

/** The register of images, within one transaction. Their bytes are in files, named by checksum. */
public final class ImageTable {
    private static final String COLUMNS = "name, format, size_bytes, virtual_size_bytes, sha256, owner, added_at";

    private final Handle handle;

    public record Image(
            String name,
            String format,
            long sizeBytes,
            long virtualSizeBytes,
            String sha256,
            String owner,
            Instant addedAt) {}

    ImageTable(Handle handle) {
        this.handle = handle;
    }

    /** False if the name is taken. */
    public boolean add(Image image) {
        return handle.execute(
                        "INSERT INTO image (" + COLUMNS + ") VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                        image.name(),
                        image.format(),
                        image.sizeBytes(),
                        image.virtualSizeBytes(),
                        image.sha256(),
                        image.owner(),
                        image.addedAt().atOffset(ZoneOffset.UTC))
                == 1;
    }

    public Optional<Image> named(String name) {
        return select("name = ?", name).stream().findFirst();
    }

    public List<Image> after(String name, int limit) {
        return select("name > ? ORDER BY name LIMIT ?", name, limit);
    }

    public List<Image> all() {
        return select("true ORDER BY name");
    }

    /** Keeps the image from being deleted for as long as the VM exists. */
    public Optional<Image> hold(String name, long vm) {
        Optional<Image> image = select("name = ? FOR KEY SHARE", name).stream().findFirst();
        if (image.isPresent()) {
            handle.execute("INSERT INTO image_use (vm, image) VALUES (?, ?) ON CONFLICT DO NOTHING", vm, name);
        }
        return image;
    }

    /** No VM can take it up until the transaction ends. */
    public Optional<Image> lock(String name) {
        return select("name = ? FOR UPDATE", name).stream().findFirst();
    }

    public Optional<Long> firstHolder(String name) {
        return handle.select("SELECT vm FROM image_use WHERE image = ? ORDER BY vm LIMIT 1", name)
                .mapTo(long.class)
                .findFirst();
    }

    public void delete(Image image) {
        handle.execute("DELETE FROM image WHERE name = ?", image.name());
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

    private List<Image> select(String condition, Object... arguments) {
        return handle.select("SELECT " + COLUMNS + " FROM image WHERE " + condition, arguments)
                .map((row, context) -> new Image(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getString(5),
                        row.getString(6),
                        Rows.time(row, 7)))
                .list();
    }
}
