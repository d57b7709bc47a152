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
}
