package dev.drover.persistence;

import static java.util.Objects.requireNonNull;

import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This server's standing connection to the database. Its lock and its heartbeat show the others that the server is
 * alive, it hears what they announce, and its breaking is how the server learns that the database has gone.
 */
public final class Presence implements AutoCloseable {
    /** Announced with the feed's last position. */
    public static final String FEED = "drover_feed";

    static final String TOKENS = "drover_tokens";

    private static final Logger LOG = LoggerFactory.getLogger(Presence.class);
    private static final int HEARTBEAT_MILLIS = 1000;
    private static final int SILENCE_MILLIS = 15_000;

    /** Less than the others need to give a server up, by either the roster or the resolver. */
    private static final long CONFIRMED_NANOS = TimeUnit.SECONDS.toNanos(4);

    private final DatabaseAddress address;
    private final long id = new SecureRandom().nextLong() | Long.MIN_VALUE;
    private final AtomicReference<Progress> seen = new AtomicReference<>(Progress.NONE);
    private volatile Connection connection;
    private volatile long confirmedUntil = System.nanoTime();
    private volatile boolean closed;
    private boolean broken;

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

        /** The database has less than this server saw, or another server has found so. */
        void rewound();

        void progressed(Progress progress);
    }

    public Presence(DatabaseAddress address) {
        this.address = address;
        try {
            connection = connect();
        } catch (SQLException e) {
            throw Requirements.unreachable(address, e);
        }
    }

    public long id() {
        return id;
    }

    /** Call it before anything is written to the journal. */
    public void startFrom(Progress progress) {
        seen.set(progress);
    }

    public Progress seen() {
        return requireNonNull(seen.get());
    }

    public void wrote(Progress.Row row) {
        seen.updateAndGet(progress -> progress.having(row));
    }

    /**
     * Whether the database said a moment ago that this server is on the roster, and that it has all that was seen.
     * Otherwise what the server remembers may be stale, so it must decide and answer nothing.
     */
    public boolean isConfirmed() {
        return !closed && confirmedUntil - System.nanoTime() > 0;
    }

    /** Call it as soon as the server is in the {@link Roster}. */
    public void keep(Watcher watcher) {
        Thread thread = new Thread(() -> run(watcher), "presence");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() {
        closed = true;
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("Could not close the connection: {}", e.toString());
        }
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
            while (attend(watcher) && reconnect(watcher)) {
                LOG.info("The database is back");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns true when the connection breaks, and false if this server cannot go on. */
    private boolean attend(Watcher watcher) {
        try (Connection held = connection) {
            while (confirm(held, watcher)) {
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
            if (!closed) {
                LOG.warn("Lost the database: {}", e.getMessage());
            }
            return true;
        } finally {
            confirmedUntil = System.nanoTime();
            broken = true;
        }
    }

    private boolean confirm(Connection held, Watcher watcher) throws SQLException {
        long began = System.nanoTime();
        Progress before = seen();
        boolean onRoster;
        try (Statement statement = held.createStatement()) {
            onRoster = statement.executeUpdate("UPDATE server SET heard_at = now() WHERE id = " + id) == 1;
        }
        // Second, since a restore empties the roster too.
        Progress.Reading found = before.compare(held);
        if (found.rewound() || !found.now().isOfSameEpoch(before)) {
            watcher.rewound();
            return false;
        } else if (!onRoster) {
            watcher.struckOff();
            return false;
        }
        confirmedUntil = began + CONFIRMED_NANOS;
        watcher.progressed(seen.updateAndGet(progress -> found.now().having(progress.written())));
        if (broken) {
            broken = false;
            watcher.databaseBack();
        }
        return true;
    }

    private static void announce(PGNotification heard, Watcher watcher) {
        if (heard.getName().equals(TOKENS)) {
            watcher.tokensChanged();
        } else if (heard.getParameter().matches("\\d{1,18}")) {
            watcher.feedReached(Long.parseLong(heard.getParameter()));
        }
    }

    private boolean reconnect(Watcher watcher) throws InterruptedException {
        for (long pauseMillis = 100; !closed; pauseMillis = Math.min(2 * pauseMillis, HEARTBEAT_MILLIS)) {
            watcher.databaseAway();
            // Also after a connection that opens and cannot be written to, as one to a standby.
            Thread.sleep(pauseMillis);
            try {
                connection = connect();
                return true;
            } catch (SQLException e) {
                LOG.debug("The database is still away: {}", e.getMessage());
            }
        }
        return false;
    }
}
