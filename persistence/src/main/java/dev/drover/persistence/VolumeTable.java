package dev.drover.persistence;

import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The volumes, and the one VM that each is attached to, within one transaction. */
public final class VolumeTable {
    private final Handle handle;

    /**
     * A volume's row.
     *
     * @param host the last that a VM had it on */
    public record Volume(
            long id,
            String name,
            String owner,
            String datastore,
            long sizeBytes,
            String copy,
            @Nullable String host,
            boolean made,
            @Nullable Long vm) {}

    VolumeTable(Handle handle) {
        this.handle = handle;
    }

    /** False if its owner has another of that name. */
    public boolean add(long id, String name, String owner, String datastore, long sizeBytes) {
        return handle.execute(
                        "INSERT INTO volume (id, name, owner, datastore, size_bytes) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                        id,
                        name,
                        owner,
                        datastore,
                        sizeBytes)
                == 1;
    }

    /** Nobody else can attach or delete it until the transaction ends. */
    public Optional<Volume> lock(String name, String owner) {
        return select("name = ? AND owner = ? AND NOT deleted FOR UPDATE", name, owner).stream()
                .findFirst();
    }

    /** With a user, only their own. */
    public List<Volume> after(String name, String owner, @Nullable String user, int limit) {
        return select(
                "(name, owner) > (?, ?) AND owner = coalesce(?, owner) AND NOT deleted ORDER BY name, owner LIMIT ?",
                name,
                owner,
                user,
                limit);
    }

    /** A few of the local ones whose files are on this host. */
    public List<Volume> on(String host) {
        return select("host = ? AND made AND datastore = 'local' AND NOT deleted ORDER BY name LIMIT 5", host);
    }

    public long countOf(String owner) {
        return handle.select("SELECT count(*) FROM volume WHERE owner = ?", owner)
                .mapTo(long.class)
                .one();
    }

    public void attach(long id, long vm) {
        handle.execute(
                "UPDATE volume SET vm = ? WHERE id = ? AND vm IS NULL AND EXISTS (SELECT FROM holder WHERE holder.vm = ?)",
                vm,
                id,
                vm);
    }

    public void resize(long id, long sizeBytes) {
        handle.execute("UPDATE volume SET size_bytes = ? WHERE id = ?", sizeBytes, id);
    }

    public void locate(long id, String copy, @Nullable String host, boolean made) {
        handle.execute(
                "UPDATE volume SET copy = ?, host = coalesce(?, host), made = made OR ? WHERE id = ?",
                copy,
                host,
                made,
                id);
    }

    public void markDeleted(long id) {
        handle.execute("UPDATE volume SET deleted = true WHERE id = ?", id);
    }

    /** Some of those whose files are still to be removed, so that a host that is away holds up no others. */
    public List<Volume> deleted(int limit) {
        return select("deleted ORDER BY random() LIMIT ?", limit);
    }

    public int forget(long id) {
        return handle.execute("DELETE FROM volume WHERE id = ? AND deleted", id);
    }

    private List<Volume> select(String condition, @Nullable Object... arguments) {
        return handle.select(
                        "SELECT id, name, owner, datastore, size_bytes, copy, host, made, vm FROM volume WHERE "
                                + condition,
                        arguments)
                .map((row, context) -> new Volume(
                        row.getLong(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getLong(5),
                        row.getString(6),
                        row.getString(7),
                        row.getBoolean(8),
                        row.getObject(9, Long.class)))
                .list();
    }
}
