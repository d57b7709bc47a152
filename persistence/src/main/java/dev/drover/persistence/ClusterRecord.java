package dev.drover.persistence;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jdbi.v3.core.ConnectionException;
import org.jdbi.v3.core.Handle;

/**
 * What makes a database's servers one cluster.
 *
 * @param restoring the database came from a backup, and has yet to be made safe
 * @param remoting the key with which they prove themselves to each other
 * @param authority signs the certificates with which they prove themselves to clients and agents
 * @param endorsements that authority as the one before it signed it, that one likewise, and so on */
public record ClusterRecord(
        String id,
        long restoreEpoch,
        boolean restoring,
        Credential remoting,
        Credential authority,
        List<String> endorsements) {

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

    /** Replaces every key in the database. The servers then find themselves off the roster, and start afresh with the new ones. */
    static void rotate(
            Handle handle, Function<String, Credential> generator, BiFunction<Credential, Credential, String> endorse) {
        Roster.lock(handle);
        Credential remoting = generator.apply("Drover server");
        // A name of its own, since certificates are matched to their signers by name.
        Credential authority =
                generator.apply("Drover authority " + Instant.now().toEpochMilli());
        handle.execute(
                """
                UPDATE cluster SET remoting_key = ?, remoting_certificate = ?, authority_key = ?, authority_certificate = ?,
                    authority_chain = ARRAY(SELECT unnest(?::text || authority_chain) LIMIT 4)""",
                remoting.key(),
                remoting.certificate(),
                authority.key(),
                authority.certificate(),
                endorse.apply(read(handle).authority(), authority));
        handle.execute("UPDATE host_credential SET signing_key = gen_random_uuid()::text || gen_random_uuid()");
        handle.execute("DELETE FROM server");
    }

    public static ClusterRecord load(Database database) {
        return database.transact(ClusterRecord::read);
    }

    private static ClusterRecord read(Handle handle) {
        return handle.select(
                        "SELECT id, restore_epoch, remoting_key, remoting_certificate, authority_key, authority_certificate, restoring, authority_chain FROM cluster")
                .map((row, context) -> new ClusterRecord(
                        row.getString(1),
                        row.getLong(2),
                        row.getBoolean(7),
                        new Credential(row.getString(3), row.getString(4)),
                        new Credential(row.getString(5), row.getString(6)),
                        List.of((String[]) row.getArray(8).getArray())))
                .one();
    }
}
