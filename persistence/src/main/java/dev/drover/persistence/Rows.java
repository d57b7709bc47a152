package dev.drover.persistence;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts times and lists of text between Java and a query's columns. */
public final class Rows {
    private Rows() {}

    public static Instant time(ResultSet row, int column) throws SQLException {
        return row.getObject(column, OffsetDateTime.class).toInstant();
    }

    public static @Nullable Instant timeOrNull(ResultSet row, int column) throws SQLException {
        return row.getObject(column) == null ? null : time(row, column);
    }

    static String @Nullable [] texts(@Nullable List<String> all) {
        return all == null ? null : all.toArray(String[]::new);
    }

    static @Nullable List<String> textsOrNull(ResultSet row, int column) throws SQLException {
        var all = row.getArray(column);
        return all == null ? null : List.of((String[]) all.getArray());
    }
}
