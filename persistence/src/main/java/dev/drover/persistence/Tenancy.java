package dev.drover.persistence;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This server's sole use of a database: two clusters on one journal would each believe that they own every actor. It
 * is a lock on an idle connection, whose breaking is also how the server learns that the database has gone.
 */
public final class Tenancy implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Tenancy.class);
    private static final long LOCK = 0x64726f7665720001L;
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    private final DatabaseAddress address;
    private volatile Connection connection;
    private volatile boolean closed;

    /** What to do about an outage. Each is called on the tenancy's own thread. */
    public interface Watcher {
        /** Called before each try to reconnect. */
        void databaseAway();

        void databaseBack();

        void takenByAnotherServer(CannotStartException refusal);
    }

    public Tenancy(DatabaseAddress address) {
        this.address = address;
        try {
            connection = lock();
        } catch (SQLException e) {
            throw new CannotStartException(
                    "The database at " + address + " cannot be reached: "
                            + String.valueOf(e.getMessage()).replace(address.jdbcUrl(), address.toString()),
                    "Check the URL, and that PostgreSQL is running.");
        }
    }

    public void watch(Watcher watcher) {
        Thread thread = new Thread(() -> keep(watcher), "tenancy");
        thread.setDaemon(true);
        thread.start();
    }

    private Connection lock() throws SQLException {
        Connection opened = address.connect();
        try (Statement statement = opened.createStatement()) {
            // The session of a server that was just killed takes a moment to go.
            statement.execute("SET lock_timeout = '3s'");
            try (ResultSet unused = statement.executeQuery("SELECT pg_advisory_lock(" + LOCK + ")")) {
                return opened;
            }
        } catch (SQLException e) {
            opened.close();
            if (LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
                throw new CannotStartException(
                        "Another Drover server is using the database at " + address + ".",
                        "Stop it, or name another database.");
            }
            throw e;
        }
    }

    private void keep(Watcher watcher) {
        try {
            while (!closed) {
                awaitBreak();
                if (regain(watcher)) {
                    LOG.info("The database is back");
                    watcher.databaseBack();
                }
            }
        } catch (CannotStartException e) {
            watcher.takenByAnotherServer(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void awaitBreak() {
        try (Connection held = connection) {
            while (!closed) {
                held.unwrap(PGConnection.class).getNotifications(0);
            }
        } catch (SQLException e) {
            if (!closed) {
                LOG.warn("Lost the database: {}", e.getMessage());
            }
        }
    }

    private boolean regain(Watcher watcher) throws InterruptedException {
        for (long pauseMillis = 100; !closed; pauseMillis = Math.min(2 * pauseMillis, 2000)) {
            watcher.databaseAway();
            try {
                connection = lock();
                return true;
            } catch (SQLException e) {
                LOG.debug("The database is still away: {}", e.getMessage());
                Thread.sleep(pauseMillis);
            }
        }
        return false;
    }

    @Override
    public void close() throws SQLException {
        closed = true;
        connection.abort(Runnable::run);
    }
}
