package dev.drover.persistence;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The archives that travel with jobs. They are in the database, in pieces, so that any server can hand them out. */
public final class Parcels {
    public static final int PIECE_BYTES = 1 << 20;

    private static final String NAMED = "SELECT id, name, size_bytes FROM parcel WHERE owner = ? AND ";

    /** An input goes a day after anyone last asked for it, once no unfinished job has it. Outputs go with their job. */
    private static final String UNWANTED = """
            DELETE FROM parcel WHERE id IN (
                SELECT id FROM parcel WHERE touched < now() - interval '1 day'
                AND NOT EXISTS (SELECT FROM catalog WHERE actor = parcel.name)
                    AND NOT EXISTS (SELECT FROM damaged WHERE actor = parcel.name)
                AND NOT EXISTS (SELECT FROM parcel_use JOIN catalog USING (actor) WHERE parcel_use.parcel = parcel.id AND finished IS NULL)
                LIMIT 20 FOR UPDATE SKIP LOCKED)
            AND touched < now() - interval '1 day'""";

    private final Database database;

    public record Parcel(long id, String name, long sizeBytes) {
        public int pieces() {
            return (int) ((sizeBytes + PIECE_BYTES - 1) / PIECE_BYTES);
        }
    }

    public Parcels(Database database) {
        this.database = database;
    }

    /** Sets the room aside. Empty if the owner's parcels would then take more than the most. */
    public CompletableFuture<Optional<Long>> begin(String owner, long sizeBytes, long most) {
        return database.change(handle -> {
            handle.execute("SELECT pg_advisory_xact_lock(" + Locks.PARCELS + ")");
            return handle.select("""
                    INSERT INTO parcel (owner, size_bytes) SELECT ?, ?
                    WHERE (SELECT coalesce(sum(size_bytes), 0) FROM parcel WHERE owner = ?) <= ? RETURNING id""", owner, sizeBytes, owner, most - sizeBytes)
                    .mapTo(long.class)
                    .findOne();
        });
    }

    public CompletableFuture<Integer> add(long parcel, long number, byte[] piece) {
        return database.query(
                handle -> handle.execute("INSERT INTO parcel_piece VALUES (?, ?, ?)", parcel, number, piece));
    }

    /** Names it. One that has the name already stays, unless this is to replace it. */
    public CompletableFuture<Integer> finish(long parcel, String owner, String name, boolean replace) {
        return database.change(handle -> {
            handle.execute("SELECT pg_advisory_xact_lock(" + Locks.PARCELS + ")");
            if (replace) {
                handle.execute("DELETE FROM parcel WHERE owner = ? AND name = ?", owner, name);
            }
            return handle.execute("UPDATE parcel SET touched = now() WHERE owner = ? AND name = ?", owner, name) > 0
                    ? handle.execute("DELETE FROM parcel WHERE id = ?", parcel)
                    : handle.execute("UPDATE parcel SET name = ? WHERE id = ?", name, parcel);
        });
    }

    public CompletableFuture<Integer> delete(long parcel) {
        return database.query(handle -> handle.execute("DELETE FROM parcel WHERE id = ?", parcel));
    }

    /** Those of the names that the owner has, each kept for another day. With an actor, they are also kept until that has finished. */
    public CompletableFuture<Map<String, Parcel>> keep(String owner, Collection<String> names, @Nullable String actor) {
        Object wanted = names.toArray(String[]::new);
        return database.change(handle -> {
            handle.execute(
                    "UPDATE parcel SET touched = now() WHERE id IN (SELECT id FROM parcel WHERE owner = ? AND name = ANY(?) ORDER BY id FOR NO KEY UPDATE)",
                    owner,
                    wanted);
            if (actor != null) {
                handle.execute(
                        "INSERT INTO parcel_use SELECT id, ? FROM parcel WHERE owner = ? AND name = ANY(?) ON CONFLICT DO NOTHING",
                        actor,
                        owner,
                        wanted);
            }
            return parcels(handle, NAMED + "name = ANY(?)", owner, wanted).stream()
                    .collect(Collectors.toMap(Parcel::name, parcel -> parcel));
        });
    }

    /** The one of this name, and those of its members. */
    public CompletableFuture<List<Parcel>> family(String owner, String name, String afterName, int limit) {
        return database.query(handle -> parcels(
                handle,
                NAMED + "name >= ? AND name < ? AND name > ? ORDER BY name LIMIT ?",
                owner,
                name,
                name + "/",
                afterName,
                limit));
    }

    /** Fails if the parcel has been deleted. */
    public CompletableFuture<byte[]> piece(long parcel, int number) {
        return database.query(handle -> handle.select(
                        "SELECT bytes FROM parcel_piece WHERE parcel = ? AND number = ?", parcel, number)
                .mapTo(byte[].class)
                .one());
    }

    /** Completes when nothing unwanted is left. */
    public CompletableFuture<Void> prune() {
        return database.query(handle -> handle.execute(UNWANTED))
                .thenCompose(removed -> removed == 0 ? completedFuture(null) : prune());
    }

    private static List<Parcel> parcels(Handle handle, String query, Object... arguments) {
        return handle.select(query, arguments)
                .map((row, context) -> new Parcel(row.getLong(1), row.getString(2), row.getLong(3)))
                .list();
    }
}
