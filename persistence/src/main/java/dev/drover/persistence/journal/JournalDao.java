package dev.drover.persistence.journal;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Presence;
import dev.drover.persistence.Progress;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.setup.Setup;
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
import scala.jdk.javaapi.FutureConverters;
import scala.runtime.BoxedUnit;
import scala.util.Try;
import slick.jdbc.JdbcBackend;
import slick.jdbc.JdbcProfile;

/**
 * The plugin's own DAO, but for what thousands of actors do at once: writing, and recovering. Each step of those is
 * one prepared statement for all the actors that are waiting. The plugin finds this class by its name in journal.conf.
 */
public final class JournalDao extends DefaultJournalDao {
    private static final long BYTES_A_BATCH = 8 << 20;
    private static final long LOOK_UPS_A_BATCH = 2000;
    private static final long REPLAYS_A_BATCH = 50;
    private static final int EVENTS_A_REPLAY = 200;

    /** For each entity of a batch, beyond its first event. */
    private static final int BYTES_A_REPLAY = 512 << 10;
    /** A sequence number that is taken, or a gap. */
    private static final String CONSTRAINT_VIOLATION = "23";

    /** It writes nothing for a server that was given up, or to a database that has lost the server's last write. */
    private static final String INSERT = """
            WITH added AS (
                INSERT INTO event_journal (persistence_id, sequence_number, writer, write_timestamp, adapter_manifest,
                                           event_ser_id, event_ser_manifest, event_payload)
                SELECT * FROM unnest(?::text[], ?::bigint[], ?::text[], ?::bigint[], ?::text[], ?::integer[], ?::text[], ?::bytea[])
                WHERE EXISTS (SELECT FROM server WHERE id = ?) AND (SELECT journal_reached(?, ?))
                RETURNING ordering, writer)
            SELECT ordering, writer FROM added ORDER BY ordering DESC LIMIT 1""";

    private static final String HIGHEST = """
            SELECT (SELECT sequence_number FROM event_journal WHERE persistence_id = actor ORDER BY sequence_number DESC LIMIT 1)
            FROM unnest(?::text[]) WITH ORDINALITY asked (actor, turn) ORDER BY turn""";

    private static final String EVENTS = """
            SELECT turn, event.* FROM unnest(?::text[], ?::bigint[], ?::bigint[]) WITH ORDINALITY asked (actor, first, last, turn),
            LATERAL (SELECT *, sum(octet_length(event_payload)) OVER (ORDER BY sequence_number) - octet_length(event_payload) AS before
                FROM (SELECT sequence_number, writer, write_timestamp, adapter_manifest, event_ser_id, event_ser_manifest, event_payload
                    FROM event_journal WHERE persistence_id = actor AND sequence_number BETWEEN first AND last AND NOT deleted
                    ORDER BY sequence_number LIMIT %d) next) event
            WHERE before < %d ORDER BY turn, sequence_number""".formatted(EVENTS_A_REPLAY, BYTES_A_REPLAY);

    private static final Seq<Try<BoxedUnit>> NONE_REJECTED =
            CollectionConverters.asScala(List.<Try<BoxedUnit>>of()).toList();

    private final Serialization serialization;
    private final Presence presence;
    private final Batcher<List<Row>, Seq<Try<BoxedUnit>>> writes;
    private final Batcher<String, Object> lookUps;
    private final Batcher<Span, List<PersistentRepr>> replays;

    /** Carries the server's presence to a class that the plugin makes by name. */
    public static final class Writer extends Setup {
        private final Presence presence;

        public Writer(Presence presence) {
            this.presence = presence;
        }
    }

    private record Span(String actor, long from, long to) {}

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
        replays = new Batcher<>("journal-replayer", span -> 1, REPLAYS_A_BATCH, this::replay);
        presence = materializer.system().settings().setup().get(Writer.class).orElseThrow().presence;
        List.of(writes, lookUps, replays)
                .forEach(batcher -> materializer.system().registerOnTermination((Runnable) batcher::close));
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

    CompletionStage<BoxedUnit> replay(String actor, long from, long to, Consumer<PersistentRepr> each) {
        return from > to
                ? completedFuture(BoxedUnit.UNIT)
                : FutureConverters.asJava(replays.ask(new Span(actor, from, to)))
                        .thenCompose(events -> {
                            events.forEach(each);
                            return events.isEmpty()
                                    ? completedFuture(BoxedUnit.UNIT)
                                    : replay(
                                            actor, events.get(events.size() - 1).sequenceNr() + 1, to, each);
                        });
    }

    /** An event that is missing or cannot be read damages only its own actor. */
    private void replay(List<Batcher.Waiting<Span, List<PersistentRepr>>> batch) {
        List<List<PersistentRepr>> found = Stream.<List<PersistentRepr>>generate(ArrayList::new)
                .limit(batch.size())
                .toList();
        try (Connection connection = db().source().createConnection();
                PreparedStatement query = connection.prepareStatement(EVENTS)) {
            query.setObject(
                    1, batch.stream().map(waiting -> waiting.request().actor()).toArray(String[]::new));
            query.setObject(
                    2,
                    batch.stream()
                            .mapToLong(waiting -> waiting.request().from())
                            .toArray());
            query.setObject(
                    3,
                    batch.stream().mapToLong(waiting -> waiting.request().to()).toArray());
            try (ResultSet row = query.executeQuery()) {
                while (row.next()) {
                    int turn = row.getInt(1) - 1;
                    Span span = batch.get(turn).request();
                    long number = row.getLong(2);
                    long expected = span.from() + found.get(turn).size();
                    Try<Object> event = serialization.deserialize(row.getBytes(8), row.getInt(6), row.getString(7));
                    Object payload = number != expected
                            ? Damage.missing(expected)
                            : event.isFailure()
                                    ? Damage.of(number, event.failed().get())
                                    : event.get();
                    found.get(turn)
                            .add(PersistentRepr.apply(
                                            payload,
                                            number,
                                            span.actor(),
                                            requireNonNullElse(row.getString(5), ""),
                                            false,
                                            ActorRef.noSender(),
                                            row.getString(3))
                                    .withTimestamp(row.getLong(4)));
                }
            }
            for (int turn = 0; turn < batch.size(); turn++) {
                batch.get(turn).answer().trySuccess(found.get(turn));
            }
        } catch (SQLException e) {
            batch.forEach(waiting -> waiting.answer().tryFailure(e));
        }
    }

    /** An actor that lost a race for its sequence number fails alone. */
    private void write(List<Batcher.Waiting<List<Row>, Seq<Try<BoxedUnit>>>> batch) {
        List<Row> rows = new ArrayList<>();
        batch.forEach(waiting -> rows.addAll(waiting.request()));
        try {
            insert(rows);
            batch.forEach(waiting -> waiting.answer().success(NONE_REJECTED));
        } catch (SQLException e) {
            if (batch.size() > 1 && String.valueOf(e.getSQLState()).startsWith(CONSTRAINT_VIOLATION)) {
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
            Progress.Row last = presence.seen().written();
            insert.setLong(++column, presence.id());
            insert.setLong(++column, last.ordering());
            insert.setString(++column, last.writer());
            try (ResultSet added = insert.executeQuery()) {
                if (!added.next()) {
                    throw new SQLException("this server was given up, or the database was rewound");
                }
                presence.wrote(new Progress.Row(added.getLong(1), added.getString(2)));
            }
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
