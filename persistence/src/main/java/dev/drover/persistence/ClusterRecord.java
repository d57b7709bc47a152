package dev.drover.persistence;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;
import org.jdbi.v3.core.ConnectionException;
import org.jdbi.v3.core.Handle;

/**
 * What makes a database's servers one cluster.
 *
 * @param restoring the database came from a backup, and has yet to be made safe
 * @param remoting the key with which they prove themselves to each other
 * @param authority signs the certificates with which they prove themselves to clients and agents
 */
public record ClusterRecord(
        String id, long restoreEpoch, boolean restoring, Credential remoting, Credential authority) {

    /** A PKCS #8 key and its X.509 certificate, each in base64. */
    public record Credential(String key, String certificate) {
        @Override
        public String toString() {
            return "Credential";
        }
    }

    /**
     * Begins a restore if the database has less than was seen, or if told to. Another server may just have begun it.
     * Gives what the database has then.
     */
    public static Progress restoreIfRewound(Database database, Progress seen, boolean told) {
        return database.transact(handle -> {
            Roster.lock(handle);
            try {
                Progress.Reading found = seen.compare(handle.getConnection());
                if (!told && !found.rewound()) {
                    return found.now();
                }
                beginRestore(handle, found.now().clusterId().equals(seen.clusterId()) ? seen : Progress.NONE);
                return Progress.NONE.compare(handle.getConnection()).now();
            } catch (SQLException e) {
                throw new ConnectionException(e);
            }
        });
    }

    /**
     * Moves the ids past any that may have been given out since. The epoch follows the clock, so that it rises even
     * when one backup is restored twice.
     */
    private static void beginRestore(Handle handle, Progress seen) {
        handle.execute(
                "SELECT setval('job_id', greatest(nextval('job_id'), ?) + 10000000), setval('vm_id', greatest(nextval('vm_id'), ?) + 1000000)",
                seen.jobId(),
                seen.vmId());
        // Any of them may have been used or revoked since.
        handle.execute("DELETE FROM invitation");
        handle.execute("DELETE FROM login");
        // Whichever servers still run can write no more, and start afresh.
        handle.execute("DELETE FROM server");
        handle.execute(
                "UPDATE cluster SET restoring = true, restore_epoch = greatest(restore_epoch + 1, ? + 1, ?)",
                seen.restoreEpoch(),
                epochAt(handle.select("SELECT now()")
                        .map((row, context) -> Rows.time(row, 1))
                        .one()));
    }

    /** The least that a restore at this time would have. */
    public static long epochAt(Instant time) {
        return Duration.between(Instant.parse("2026-01-01T00:00:00Z"), time).toMinutes();
    }

    public static void endRestore(Database database) {
        database.transact(handle -> handle.execute("UPDATE cluster SET restoring = false"));
    }

    /** The first server to start does it. The generator is given each credential's name. */
    public static void createIfAbsent(Database database, Function<String, Credential> generator) {
        if (database.transact(handle -> handle.select("SELECT count(*) FROM cluster")
                        .mapTo(int.class)
                        .one())
                == 0) {
            Credential remoting = generator.apply("Drover server");
            Credential authority = generator.apply("Drover authority");
            database.transact(handle -> handle.execute(
                    "INSERT INTO cluster (remoting_key, remoting_certificate, authority_key, authority_certificate) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    remoting.key(),
                    remoting.certificate(),
                    authority.key(),
                    authority.certificate()));
        }
    }

    public static ClusterRecord load(Database database) {
        return database.transact(handle -> handle.select(
                        "SELECT id, restore_epoch, remoting_key, remoting_certificate, authority_key, authority_certificate, restoring FROM cluster")
                .map((row, context) -> new ClusterRecord(
                        row.getString(1),
                        row.getLong(2),
                        row.getBoolean(7),
                        new Credential(row.getString(3), row.getString(4)),
                        new Credential(row.getString(5), row.getString(6))))
                .one());
    }
}
