package dev.drover.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the database is, with the password held apart so that it stays out of logs. */
public record DatabaseAddress(String jdbcUrl, String user, String password) {
    /** Strict after the credentials, so that a password with a bare slash is refused and not taken for a host and shown. */
    private static final Pattern URL = Pattern.compile(
            "(?:jdbc:)?postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?((?:(?:[\\w.-]++|\\[[\\w:]+])(?::\\d{1,5})?,?){1,16})/([^?@]+)(?:\\?([^@]*))?");

    private static final Pattern PROOF = Pattern.compile("[?&](sslmode=verify-|requireAuth=)");

    /** Reads {@code postgresql://USER:PASSWORD@HOST:PORT/NAME}, or JDBC's form of it. */
    public static DatabaseAddress parse(String url) {
        Matcher parts = URL.matcher(url.strip());
        if (!parts.matches()) {
            throw new CannotStartException(
                    "The database URL cannot be read.",
                    "Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, with %2F for a / and %40 for an @ in the password.");
        }
        String user = requireNonNullElse(parts.group(1), System.getProperty("user.name"));
        String password = requireNonNullElse(parts.group(2), "");
        StringJoiner options = new StringJoiner("&", "?", "").setEmptyValue("");
        for (String option : requireNonNullElse(parts.group(5), "").split("&", -1)) {
            if (option.startsWith("user=")) {
                user = option.substring("user=".length());
            } else if (option.startsWith("password=")) {
                password = option.substring("password=".length());
            } else if (!option.isEmpty()) {
                options.add(option);
            }
        }
        // Whoever has taken the database's port can show neither its certificate nor that it knows the password.
        if (!PROOF.matcher(options.toString()).find()) {
            options.add("requireAuth=scram-sha-256");
        }
        // The driver would take the first host that answers, a standby too.
        if (!options.toString().contains("targetServerType=")) {
            options.add("targetServerType=primary");
        }
        return new DatabaseAddress(
                "jdbc:postgresql://" + parts.group(3) + "/" + parts.group(4) + options,
                decoded(user),
                decoded(password));
    }

    private static String decoded(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new CannotStartException(
                    "The database URL's user or password holds a stray '%'.", "Write it as %25.");
        }
    }

    /** A connection of the caller's own, outside the pools. */
    public Connection connect() throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("user", user);
        properties.setProperty("password", password);
        properties.setProperty("loginTimeout", "10");
        properties.setProperty("tcpKeepAlive", "true");
        return DriverManager.getConnection(jdbcUrl, properties);
    }

    @Override
    public String toString() {
        return jdbcUrl.substring("jdbc:".length()).replaceFirst("\\?.*", "");
    }
}
