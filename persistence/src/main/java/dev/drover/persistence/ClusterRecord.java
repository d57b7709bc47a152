package dev.drover.persistence;

import java.util.function.Supplier;

/** What makes a database's servers one cluster: its id, and the key with which they prove themselves to each other. */
public record ClusterRecord(String id, long restoreEpoch, Credential remoting) {

    /** A PKCS #8 key and its X.509 certificate, each in base64. */
    public record Credential(String key, String certificate) {
        @Override
        public String toString() {
            return "Credential";
        }
    }

    /** Reads the record, which the first server to start creates. */
    public static ClusterRecord load(Database database, Supplier<Credential> generator) {
        return database.transact(handle -> {
            if (handle.select("SELECT count(*) FROM cluster").mapTo(int.class).one() == 0) {
                Credential made = generator.get();
                handle.execute(
                        "INSERT INTO cluster (remoting_key, remoting_certificate) VALUES (?, ?) ON CONFLICT DO NOTHING",
                        made.key(),
                        made.certificate());
            }
            return handle.select("SELECT id, restore_epoch, remoting_key, remoting_certificate FROM cluster")
                    .map((row, context) -> new ClusterRecord(
                            row.getString(1), row.getLong(2), new Credential(row.getString(3), row.getString(4))))
                    .one();
        });
    }
}
