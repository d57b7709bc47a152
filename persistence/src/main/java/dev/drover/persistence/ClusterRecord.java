package dev.drover.persistence;

import java.util.function.Function;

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
     * Moves the ids past any that may have been given out since the backup. The epoch follows the clock, so that it rises
     * even when one backup is restored twice.
     */
    public static void beginRestore(Database database) {
        database.transact(handle -> {
            handle.execute(
                    "SELECT setval('job_id', nextval('job_id') + 10000000), setval('vm_id', nextval('vm_id') + 1000000)");
            // Any of them may have been used or revoked since.
            handle.execute("DELETE FROM invitation");
            return handle.execute(
                    "UPDATE cluster SET restoring = true,"
                            + " restore_epoch = greatest(restore_epoch + 1, (extract(epoch FROM now() - '2026-01-01Z') / 60)::bigint)");
        });
    }

    public static void endRestore(Database database) {
        database.transact(handle -> handle.execute("UPDATE cluster SET restoring = false"));
    }

    /** Reads the record, which the first server to start creates. The generator is given each credential's name. */
    public static ClusterRecord load(Database database, Function<String, Credential> generator) {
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
