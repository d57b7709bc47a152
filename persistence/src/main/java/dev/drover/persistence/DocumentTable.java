package dev.drover.persistence;

import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The firewalls or the templates, within one transaction. A name is its owner's own, unless it is shared. */
public final class DocumentTable {
    private final Handle handle;
    private final String kind;

    public record Stored(long id, String name, String owner, boolean shared, long revision, String content) {}

    DocumentTable(Handle handle, String kind) {
        this.handle = handle;
        this.kind = kind;
    }

    /** False if its owner has another of that name, or if it is shared and another of that name is. */
    public boolean add(String name, String owner, boolean shared, String content) {
        return handle.execute(
                        "INSERT INTO document (kind, name, owner, shared, content) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                        kind,
                        name,
                        owner,
                        shared,
                        content)
                == 1;
    }

    /** The user's own, or else the shared one. It cannot be deleted until the transaction ends. */
    public Optional<Stored> named(String name, String user) {
        return select(
                        "name = ? AND (owner = ? OR shared) ORDER BY owner <> ? LIMIT 1 FOR KEY SHARE",
                        kind,
                        name,
                        user,
                        user)
                .stream()
                .findFirst();
    }

    public Optional<Stored> withId(long id) {
        return select("id = ?", kind, id).stream().findFirst();
    }

    /** With a user, only their own and those that are shared. */
    public List<Stored> after(String name, String owner, @Nullable String user, int limit) {
        return select(
                "(name, owner) > (?, ?) AND (shared OR owner = coalesce(?, owner)) ORDER BY name, owner LIMIT ?",
                kind,
                name,
                owner,
                user,
                limit);
    }

    public long countOf(String owner) {
        return handle.select("SELECT count(*) FROM document WHERE kind = ? AND owner = ?", kind, owner)
                .mapTo(long.class)
                .one();
    }

    public void revise(long id, String content) {
        handle.execute(
                "UPDATE document SET content = ?, revision = revision + 1 WHERE id = ? AND content <> ?",
                content,
                id,
                content);
    }

    /** False if a VM is behind it. */
    public boolean delete(long id) {
        handle.select("SELECT id FROM document WHERE id = ? FOR UPDATE", id)
                .mapTo(long.class)
                .list();
        return handle.execute(
                        "DELETE FROM document WHERE id = ? AND NOT EXISTS (SELECT FROM firewall_use WHERE firewall = id)",
                        id)
                == 1;
    }

    private List<Stored> select(String condition, @Nullable Object... arguments) {
        return handle.select(
                        "SELECT id, name, owner, shared, revision, content FROM document WHERE kind = ? AND "
                                + condition,
                        arguments)
                .map((row, context) -> new Stored(
                        row.getLong(1),
                        row.getString(2),
                        row.getString(3),
                        row.getBoolean(4),
                        row.getLong(5),
                        row.getString(6)))
                .list();
    }
}
