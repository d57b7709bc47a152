package dev.drover.persistence.journal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.apache.pekko.persistence.SnapshotMetadata;
import org.apache.pekko.persistence.jdbc.config.SnapshotConfig;
import org.apache.pekko.persistence.jdbc.snapshot.dao.DefaultSnapshotDao;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.stream.Materializer;
import scala.Option;
import scala.Tuple2;
import scala.concurrent.ExecutionContext;
import scala.concurrent.Future;
import slick.jdbc.JdbcBackend;
import slick.jdbc.JdbcProfile;

/** The plugin's own DAO, but most slots and hosts have no snapshot yet, and it finds that out for many at once. */
public final class SnapshotDao extends DefaultSnapshotDao {
    private static final long LOOK_UPS_A_BATCH = 2000;
    private static final String EXISTING = """
            SELECT EXISTS (SELECT FROM snapshot WHERE persistence_id = actor OFFSET 0)
            FROM unnest(?::text[]) WITH ORDINALITY asked (actor, turn) ORDER BY turn""";

    private final JdbcBackend.JdbcDatabaseDef database;
    private final Batcher<String, Option<Tuple2<SnapshotMetadata, Object>>> lookUps;

    public SnapshotDao(
            JdbcBackend.JdbcDatabaseDef database,
            JdbcProfile profile,
            SnapshotConfig config,
            Serialization serialization,
            ExecutionContext executor,
            Materializer materializer) {
        super(database, profile, config, serialization, executor, materializer);
        this.database = database;
        lookUps = new Batcher<>("snapshot-reader", actor -> 1, LOOK_UPS_A_BATCH, this::lookUp);
        materializer.system().registerOnTermination((Runnable) lookUps::close);
    }

    @Override
    public Future<Option<Tuple2<SnapshotMetadata, Object>>> latestSnapshot(String actor) {
        return lookUps.ask(actor);
    }

    private void lookUp(List<Batcher.Waiting<String, Option<Tuple2<SnapshotMetadata, Object>>>> batch) {
        try (Connection connection = database.source().createConnection();
                PreparedStatement query = connection.prepareStatement(EXISTING)) {
            query.setObject(1, batch.stream().map(Batcher.Waiting::request).toArray(String[]::new));
            try (ResultSet row = query.executeQuery()) {
                for (int i = 0; row.next(); i++) {
                    if (row.getBoolean(1)) {
                        batch.get(i)
                                .answer()
                                .completeWith(super.latestSnapshot(batch.get(i).request()));
                    } else {
                        batch.get(i).answer().success(Option.empty());
                    }
                }
            }
        } catch (SQLException e) {
            batch.forEach(waiting -> waiting.answer().tryFailure(e));
        }
    }
}
