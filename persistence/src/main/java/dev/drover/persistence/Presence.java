package dev.drover.persistence;

import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.TimeUnit;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This server's standing connection to the database. Its lock and its heartbeat show the others that the server is
 * alive, it hears what they announce, and its breaking is how the server learns that the database has gone.
 */
public final class Presence {
    /** Announced with the feed's last position. */
    public static final String FEED = "drover_feed";

    static final String TOKENS = "drover_tokens";

    private static final Logger LOG = LoggerFactory.getLogger(Presence.class);
    private static final int HEARTBEAT_MILLIS = 1000;
    private static final int SILENCE_MILLIS = 15_000;

    private final DatabaseAddress address;
    private final long id = new SecureRandom().nextLong() | Long.MIN_VALUE;
    private Connection connection;

    /** Each is called on the presence's own thread. */
    public interface Watcher {
        /** Called before each try to reconnect. */
        void databaseAway();

        /** Announcements may have been missed. */
        void databaseBack();

        void feedReached(long position);

        void tokensChanged();

        /** The others have gone on without this server. */
        void struckOff();
    }

    public Presence(DatabaseAddress address) {
        this.address = address;
        try {
            connection = connect();
        } catch (SQLException e) {
            String why = String.valueOf(e.getMessage()).replace(address.jdbcUrl(), address.toString());
            throw new CannotStartException(
                    "The database at " + address + " cannot be reached: " + why,
                    "Check the URL, and that PostgreSQL is running.");
        }
    }

    long id() {
        return id;
    }

    /** Call it once the server is in the {@link Roster}. */
    public void keep(Watcher watcher) {
        Thread thread = new Thread(() -> run(watcher), "presence");
        thread.setDaemon(true);
        thread.start();
    }

    private Connection connect() throws SQLException {
        Connection opened = address.connect();
        try (Statement statement = opened.createStatement()) {
            opened.setNetworkTimeout(Runnable::run, SILENCE_MILLIS);
            // The lock is shared, because the database may not yet have noticed that an earlier connection broke.
            statement.execute("SET synchronous_commit = off; LISTEN " + FEED + "; LISTEN " + TOKENS
                    + "; SELECT pg_advisory_lock_shared(" + id + ")");
            return opened;
        } catch (SQLException e) {
            opened.close();
            throw e;
        }
    }

    private void run(Watcher watcher) {
        try {
            while (attend(watcher)) {
                reconnect(watcher);
                LOG.info("The database is back");
                watcher.databaseBack();
            }
            watcher.struckOff();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns true when the connection breaks, and false if this server is no longer on the roster. */
    private boolean attend(Watcher watcher) {
        try (Connection held = connection;
                Statement statement = held.createStatement()) {
            while (statement.executeUpdate("UPDATE server SET heard_at = now() WHERE id = " + id) == 1) {
                long next = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(HEARTBEAT_MILLIS);
                for (long left = HEARTBEAT_MILLIS;
                        left > 0;
                        left = TimeUnit.NANOSECONDS.toMillis(next - System.nanoTime())) {
                    for (PGNotification heard : held.unwrap(PGConnection.class).getNotifications((int) left)) {
                        announce(heard, watcher);
                    }
                }
            }
            return false;
        } catch (SQLException e) {
            LOG.warn("Lost the database: {}", e.getMessage());
            return true;
        }
    }

    private static void announce(PGNotification heard, Watcher watcher) {
        if (heard.getName().equals(TOKENS)) {
            watcher.tokensChanged();
        } else if (heard.getParameter().matches("\\d{1,18}")) {
            watcher.feedReached(Long.parseLong(heard.getParameter()));
        }
    }

    private void reconnect(Watcher watcher) throws InterruptedException {
        for (long pauseMillis = 100; ; pauseMillis = Math.min(2 * pauseMillis, HEARTBEAT_MILLIS)) {
            watcher.databaseAway();
            try {
                connection = connect();
                return;
            } catch (SQLException e) {
                LOG.debug("The database is still away: {}", e.getMessage());
                Thread.sleep(pauseMillis);
            }
        }
    }
}
