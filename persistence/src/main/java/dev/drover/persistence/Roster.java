package dev.drover.persistence;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * The servers of this database. It is how they find each other, and what keeps them one cluster: a server is founder
 * only if no other is alive, and one whose row is gone must exit.
 */
public final class Roster {
    /** A dead server's lock is free at once. A frozen or cut-off one keeps its lock, but stops being heard. */
    private static final String ALIVE = "(heard_at > now() - interval '15 s' AND NOT pg_try_advisory_xact_lock(id))";

    private final Database database;
    private final long id;

    /**
     * Where a server answers clients and agents.
     *
     * @param authority the certificate, in base64, by which they know it; absent for plain HTTP
     */
    public record Entrance(String url, @Nullable String authority) {}

    public Roster(Database database, Presence presence) {
        this.database = database;
        this.id = presence.id();
    }

    /** Gives the addresses of the members to join. With none, this server has founded the cluster anew. */
    public List<String> enter(String address) {
        return database.transact(handle -> {
            lock(handle);
            List<String> members = handle.select(
                            "SELECT address FROM server WHERE member AND address <> ? AND " + ALIVE
                                    + " ORDER BY entered_at",
                            address)
                    .mapTo(String.class)
                    .list();
            handle.execute("DELETE FROM server WHERE ? OR address = ?", members.isEmpty(), address);
            handle.execute("INSERT INTO server (id, address, member) VALUES (?, ?, ?)", id, address, members.isEmpty());
            return members;
        });
    }

    public boolean hasOthers() {
        return database.transact(
                handle -> handle.select("SELECT EXISTS (SELECT FROM server WHERE id <> ? AND " + ALIVE + ")", id)
                        .mapTo(boolean.class)
                        .one());
    }

    /** Says that Pekko has let this server in, so that others may join through it. */
    public void admitted() {
        database.transact(handle -> handle.execute("UPDATE server SET member = true WHERE id = ?", id));
    }

    public void advertise(Entrance entrance) {
        database.transact(handle -> handle.execute(
                "UPDATE server SET url = ?, authority = ? WHERE id = ?", entrance.url(), entrance.authority(), id));
    }

    /** Those of this server and of the others that were heard lately. */
    public CompletableFuture<List<Entrance>> entrances() {
        return database.query(handle -> handle.select(
                        "SELECT url, authority FROM server WHERE url IS NOT NULL AND (id = ? OR heard_at > now() - interval '15 s') ORDER BY url",
                        id)
                .map((row, context) -> new Entrance(row.getString(1), row.getString(2)))
                .list());
    }

    /** Removes a server that the cluster has given up, so that it exits if it ever wakes. Only one in good standing can. */
    public CompletableFuture<Integer> strike(String address) {
        return database.change(handle -> {
            lock(handle);
            return handle.execute(
                    "DELETE FROM server WHERE address = ? AND member AND id <> ? AND EXISTS (SELECT FROM server WHERE id = ?)",
                    address,
                    id,
                    id);
        });
    }

    /** The right to be the side that survives a split. It lapses on the database's clock, or with its holder. */
    public CompletableFuture<Boolean> takeLease() {
        return database.change(handle -> {
            lock(handle);
            boolean taken = handle.select(
                            "SELECT EXISTS (SELECT FROM server WHERE id <> ? AND lease_until > now() AND " + ALIVE
                                    + ")",
                            id)
                    .mapTo(boolean.class)
                    .one();
            return !taken
                    && handle.execute("UPDATE server SET lease_until = now() + interval '30 s' WHERE id = ?", id) == 1;
        });
    }

    public CompletableFuture<Boolean> releaseLease() {
        return database.query(handle -> handle.execute("UPDATE server SET lease_until = NULL WHERE id = ?", id) == 1);
    }

    static void lock(Handle handle) {
        handle.execute("SELECT pg_advisory_xact_lock(" + Locks.ROSTER + ")");
    }
}
