package dev.drover.persistence;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** What Drover needs of a database, and of whatever stands before it. */
public final class Requirements {
    private static final int OLDEST_VERSION = 13;

    private Requirements() {}

    /** Refuses one that cannot work, before anything is written to it. */
    public static void check(DatabaseAddress address) {
        try (Connection one = address.connect();
                Connection other = address.connect()) {
            // A pool that lends by the transaction gives a client another's session, or both the same one.
            String session = ask(one, "pg_backend_pid()");
            if (!session.equals(ask(one, "pg_backend_pid()")) || session.equals(ask(other, "pg_backend_pid()"))) {
                throw new CannotStartException(
                        "The database at " + address
                                + " is behind a pool that shares sessions, which breaks Drover's locks and notifications.",
                        "Set PgBouncer's pool_mode to session for this database, or connect to PostgreSQL itself.");
            }
            int version = one.getMetaData().getDatabaseMajorVersion();
            if (version < OLDEST_VERSION) {
                throw new CannotStartException(
                        "The database at " + address + " is PostgreSQL " + version + ".",
                        "Use version " + OLDEST_VERSION + " or later.");
            }
            String encoding = ask(one, "current_setting('server_encoding')");
            // The second converts nothing, so it keeps the UTF-8 that it is given.
            if (!encoding.equals("UTF8") && !encoding.equals("SQL_ASCII")) {
                throw new CannotStartException(
                        "The database at " + address + " has the encoding " + encoding
                                + ", which cannot hold every name that users give.",
                        "Make one with CREATE DATABASE NAME ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0, and move any data there with pg_dump.");
            }
        } catch (SQLException e) {
            throw unreachable(address, e);
        }
    }

    static CannotStartException unreachable(DatabaseAddress address, SQLException failure) {
        String why = String.valueOf(failure.getMessage()).replace(address.jdbcUrl(), address.toString());
        return why.contains("targetServerType")
                ? new CannotStartException(
                        "No host of " + address + " is a primary: those that answer are standbys, or read-only.",
                        "Add the primary to the URL, or promote a standby.")
                : new CannotStartException(
                        "The database at " + address + " cannot be reached: " + why,
                        "Check the URL, and that PostgreSQL is running.");
    }

    private static String ask(Connection connection, String expression) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT " + expression)) {
            row.next();
            return row.getString(1);
        }
    }
}
