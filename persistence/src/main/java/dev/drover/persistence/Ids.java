package dev.drover.persistence;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Hands out the numbers of new jobs and VMs: the same number each time for a request that is retried with its key. */
public final class Ids {
    private final Database database;
    private final KeyedIds keyed;

    public enum Series {
        JOB("job_id"),
        VM("vm_id");

        private final String sequence;

        Series(String sequence) {
            this.sequence = sequence;
        }
    }

    public Ids(Database database) {
        this.database = database;
        keyed = new KeyedIds(database);
    }

    public CompletableFuture<Long> next(Series series) {
        return database.query(handle -> handle.select("SELECT nextval(?::regclass)", series.sequence)
                .mapTo(long.class)
                .one());
    }

    /** Empty if the owner has already used the key for a request with another fingerprint. */
    public CompletableFuture<Optional<Long>> forKey(Series series, String owner, String key, String fingerprint) {
        return keyed.idOf(new KeyedIds.Request(owner, key, series + " " + fingerprint), series.sequence);
    }

    /** The id that this very request was given, if it has been made before. */
    public CompletableFuture<Optional<Long>> given(Series series, String owner, String key, String fingerprint) {
        return database.query(handle -> handle.select(
                        "SELECT id FROM idempotency_key WHERE owner = ? AND key = ? AND fingerprint = ?",
                        owner,
                        key,
                        series + " " + fingerprint)
                .mapTo(long.class)
                .findOne());
    }

    /** For a request that was refused after it had been given its id. */
    public CompletableFuture<Integer> freeKey(String owner, String key) {
        return database.change(
                handle -> handle.execute("DELETE FROM idempotency_key WHERE owner = ? AND key = ?", owner, key));
    }

    /** Takes so many job ids in a row for an array's members, and gives the first. A repeat gives the same. */
    public CompletableFuture<Long> forMembers(long array, int count) {
        return database.change(handle -> {
            // It changes nothing, but holds other takers off until the commit.
            handle.execute("ALTER SEQUENCE job_id NO CYCLE");
            return handle.select("SELECT first FROM member_numbers WHERE array_id = ?", array)
                    .mapTo(long.class)
                    .findOne()
                    .orElseGet(() -> handle.select(
                                    "INSERT INTO member_numbers VALUES (?, setval('job_id', nextval('job_id') + ?) - ?) RETURNING first",
                                    array,
                                    count - 1,
                                    count - 1)
                            .mapTo(long.class)
                            .one());
        });
    }

    /** The one array whose members' numbers could include this. */
    public CompletableFuture<Optional<Long>> arrayNumbering(long number) {
        return database.query(handle -> handle.select(
                        "SELECT array_id FROM member_numbers WHERE first <= ? ORDER BY first DESC LIMIT 1", number)
                .mapTo(long.class)
                .findOne());
    }

    /** False while another server has the turn. One that dies loses it after a minute, by when its request has long timed out. */
    public CompletableFuture<Boolean> takeSingletonTurn(String owner, String name) {
        return database.change(handle -> handle.execute(
                        "INSERT INTO singleton_turn AS turn VALUES (?, ?, now() + interval '1 minute') ON CONFLICT (owner, name) DO UPDATE SET until = excluded.until WHERE turn.until < now()",
                        owner,
                        name)
                == 1);
    }

    public CompletableFuture<Integer> endSingletonTurn(String owner, String name) {
        return database.change(
                handle -> handle.execute("DELETE FROM singleton_turn WHERE owner = ? AND name = ?", owner, name));
    }
}
