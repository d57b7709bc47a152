package dev.drover.persistence.journal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.jdbc.config.JournalConfig;
import org.apache.pekko.persistence.jdbc.journal.dao.DefaultJournalDao;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.Serializer;
import org.apache.pekko.serialization.Serializers;
import org.apache.pekko.stream.Materializer;
import scala.collection.immutable.Seq;
import scala.concurrent.ExecutionContext;
import scala.concurrent.Future;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;
import scala.util.Try;
import slick.jdbc.JdbcBackend;
import slick.jdbc.JdbcProfile;

/**
 * The plugin's own DAO, but for the two things that every job does: writing, and finding that a new actor has no events. Each is
 * one prepared statement for all the actors that are waiting. The plugin finds this class by its name in journal.conf.
 */
public final class JournalDao extends DefaultJournalDao {
    private static final long BYTES_A_BATCH = 8 << 20;
    private static final long LOOK_UPS_A_BATCH = 2000;
    private static final String UNIQUE_VIOLATION = "23505";

    private static final String INSERT = """
            INSERT INTO event_journal (persistence_id, sequence_number, writer, write_timestamp, adapter_manifest, event_ser_id, event_ser_manifest, event_payload)
            SELECT * FROM unnest(?::text[], ?::bigint[], ?::text[], ?::bigint[], ?::text[], ?::integer[], ?::text[], ?::bytea[])""";
    private static final String HIGHEST = """
            SELECT (SELECT sequence_number FROM event_journal WHERE persistence_id = actor ORDER BY sequence_number DESC LIMIT 1)
            FROM unnest(?::text[]) WITH ORDINALITY asked (actor, turn) ORDER BY turn""";

    private static final Seq<Try<BoxedUnit>> NONE_REJECTED =
            CollectionConverters.asScala(List.<Try<BoxedUnit>>of()).toList();

    private final Serialization serialization;
    private final Batcher<List<Row>, Seq<Try<BoxedUnit>>> writes;
    private final Batcher<String, Object> lookUps;

    @SuppressWarnings("ArrayRecordComponent")
    private record Row(PersistentRepr event, int serializer, String manifest, byte[] payload) {}

    public JournalDao(
            JdbcBackend.JdbcDatabaseDef database,
            JdbcProfile profile,
            JournalConfig config,
            Serialization serialization,
            ExecutionContext executor,
            Materializer materializer) {
        super(database, profile, config, serialization, executor, materializer);
        this.serialization = serialization;
        writes = new Batcher<>("journal-writer", JournalDao::bytes, BYTES_A_BATCH, this::write);
        lookUps = new Batcher<>("journal-reader", actor -> 1, LOOK_UPS_A_BATCH, this::lookUp);
    }

    private static long bytes(List<Row> rows) {
        long bytes = 0;
        for (Row row : rows) {
            bytes += row.payload().length;
        }
        return bytes;
    }

    @Override
    public Future<Seq<Try<BoxedUnit>>> asyncWriteMessages(Seq<AtomicWrite> atoms) {
        List<Row> rows = new ArrayList<>();
        for (AtomicWrite atom : CollectionConverters.asJava(atoms)) {
            for (PersistentRepr event : CollectionConverters.asJava(atom.payload())) {
                Serializer serializer = serialization.findSerializerFor(event.payload());
                rows.add(new Row(
                        event,
                        serializer.identifier(),
                        Serializers.manifestFor(serializer, event.payload()),
                        serializer.toBinary(event.payload())));
            }
        }
        return writes.ask(rows);
    }

    @Override
    public Future<Object> highestSequenceNr(String actor, long from) {
        return lookUps.ask(actor);
    }

    /** An actor that lost a race for its sequence number fails alone. */
    private void write(List<Batcher.Waiting<List<Row>, Seq<Try<BoxedUnit>>>> batch) {
        List<Row> rows = new ArrayList<>();
        batch.forEach(waiting -> rows.addAll(waiting.request()));
        try {
            insert(rows);
            batch.forEach(waiting -> waiting.answer().success(NONE_REJECTED));
        } catch (SQLException e) {
            if (batch.size() > 1 && UNIQUE_VIOLATION.equals(e.getSQLState())) {
                write(batch.subList(0, batch.size() / 2));
                write(batch.subList(batch.size() / 2, batch.size()));
            } else {
                batch.forEach(waiting -> waiting.answer().failure(e));
            }
        }
    }

    private void insert(List<Row> rows) throws SQLException {
        int count = rows.size();
        String[] actors = new String[count];
        long[] numbers = new long[count];
        String[] writers = new String[count];
        long[] times = new long[count];
        String[] adapters = new String[count];
        int[] serializers = new int[count];
        String[] manifests = new String[count];
        byte[][] payloads = new byte[count][];
        for (int i = 0; i < count; i++) {
            Row row = rows.get(i);
            actors[i] = row.event().persistenceId();
            numbers[i] = row.event().sequenceNr();
            writers[i] = row.event().writerUuid();
            times[i] = row.event().timestamp();
            adapters[i] = row.event().manifest();
            serializers[i] = row.serializer();
            manifests[i] = row.manifest();
            payloads[i] = row.payload();
        }
        try (Connection connection = db().source().createConnection();
                PreparedStatement insert = connection.prepareStatement(INSERT)) {
            int column = 0;
            for (Object array : List.of(actors, numbers, writers, times, adapters, serializers, manifests, payloads)) {
                insert.setObject(++column, array);
            }
            insert.executeUpdate();
        }
    }

    private void lookUp(List<Batcher.Waiting<String, Object>> batch) {
        try (Connection connection = db().source().createConnection();
                PreparedStatement query = connection.prepareStatement(HIGHEST)) {
            query.setObject(1, batch.stream().map(Batcher.Waiting::request).toArray(String[]::new));
            try (ResultSet row = query.executeQuery()) {
                for (int i = 0; row.next(); i++) {
                    batch.get(i).answer().success(row.getLong(1));
                }
            }
        } catch (SQLException e) {
            batch.forEach(waiting -> waiting.answer().tryFailure(e));
        }
    }
}
