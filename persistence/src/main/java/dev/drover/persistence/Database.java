package dev.drover.persistence;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.MigrationInfo;
import org.flywaydb.core.api.MigrationState;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;

/** A database with this version's schema. Queries run on its own threads, so that no actor waits for one. */
public final class Database implements AutoCloseable {
    private static final int THREADS = 4;
    private static final int MOST_WAITING = 2000;

    private final DatabaseAddress address;
    private final HikariDataSource pool;
    private final Jdbi jdbi;
    private final ExecutorService threads = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MOST_WAITING),
            task -> new Thread(task, "database"));

    private Database(DatabaseAddress address) {
        this.address = address;
        HikariConfig config = new HikariConfig();
        config.setPoolName("catalog");
        config.setJdbcUrl(address.jdbcUrl());
        config.setUsername(address.user());
        config.setPassword(address.password());
        // One more than the threads, for the catalog's drain.
        config.setMaximumPoolSize(THREADS + 1);
        config.setMinimumIdle(2);
        config.setConnectionTimeout(2000);
        config.setValidationTimeout(1000);
        config.addDataSourceProperty("reWriteBatchedInserts", "true");
        config.addDataSourceProperty("socketTimeout", "300");
        // A server that freezes inside a transaction must not keep the others from its locks.
        // These are not options of the connection, which PgBouncer would refuse.
        config.setConnectionInitSql("SET synchronous_commit = on; SET idle_in_transaction_session_timeout = '5s'");
        pool = new HikariDataSource(config);
        jdbi = Jdbi.create(pool);
    }

    /** Brings the schema up to date. A database from a newer Drover is refused, untouched. */
    public static Database open(DatabaseAddress address) {
        Database database = new Database(address);
        try {
            database.migrate();
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    /** One server at a time, since several may start on an empty database at the same instant. */
    private void migrate() {
        try (Connection turn = address.connect();
                Statement lock = turn.createStatement()) {
            lock.execute("SET lock_timeout = '5min'; SELECT pg_advisory_lock(" + Locks.MIGRATION + ")");
            Flyway flyway = Flyway.configure()
                    .dataSource(address.jdbcUrl(), address.user(), address.password())
                    .locations("classpath:dev/drover/persistence/migrations")
                    .load();
            for (MigrationInfo migration : flyway.info().all()) {
                if (migration.getState() == MigrationState.FUTURE_SUCCESS
                        || migration.getState() == MigrationState.FUTURE_FAILED) {
                    throw new CannotStartException(
                            "The database was written by a newer Drover (schema version " + migration.getVersion()
                                    + "), so it was left untouched.",
                            "Run that version of Drover, or a later one.");
                }
            }
            flyway.migrate();
        } catch (FlywayException | SQLException e) {
            throw new CannotStartException(
                    "The database at " + address + " cannot take Drover's schema: "
                            + String.valueOf(e.getMessage()).strip().replaceAll("\\s+", " "),
                    "Give Drover a database of its own, in which its user may create tables.");
        }
    }

    /** The settings that put Pekko's journal and snapshots in this database. */
    public Config journalConfig() {
        Config where = ConfigFactory.parseMap(
                Map.of("url", address.jdbcUrl(), "user", address.user(), "password", address.password()));
        return where.atPath("pekko-persistence-jdbc.shared-databases.slick.db")
                .withFallback(ConfigFactory.parseResources(Database.class, "journal.conf"));
    }

    /** Fails with {@link RejectedExecutionException} when too many queries are waiting. */
    public <T> CompletableFuture<T> query(Function<Handle, T> query) {
        try {
            return CompletableFuture.supplyAsync(() -> jdbi.withHandle(query::apply), threads);
        } catch (RejectedExecutionException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** The same, as one transaction. */
    public <T> CompletableFuture<T> change(Function<Handle, T> change) {
        return query(handle -> handle.inTransaction(change::apply));
    }

    /** Blocks the caller, so it is for start-up and for threads that exist to wait. */
    public <T> T transact(Function<Handle, T> work) {
        return jdbi.inTransaction(work::apply);
    }

    public boolean isClosed() {
        return pool.isClosed();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        pool.close();
    }
}
