package dev.drover.persistence.catalog;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a listing are wanted. No statuses means any, unless some are {@code recent}.
 *
 * @param recent further statuses, in which a row counts only if it finished lately
 * @param descending from the highest sort key down, so that "after" a key means below it
 * @param since only a job that had not finished by then
 * @param until only one that had been submitted by then
 */
@RecordBuilder
public record Filter(
        String listing,
        List<String> statuses,
        @Nullable String name,
        @Nullable String host,
        @Nullable String owner,
        @Nullable String queue,
        @Nullable Recent recent,
        boolean descending,
        @Nullable List<String> accounts,
        @Nullable Instant since,
        @Nullable Instant until,
        @Nullable String nameContains) {
    /** Each has the sort key of its array, and then its own. */
    private static final String MEMBERS = """
            (SELECT actor, listing, lpad(substr(listing, 5), 18, '0') || '.' || sort_key AS sort_key, name, status, host, owner, queue,
                finished, owing, state, account, submitted, version
            FROM catalog WHERE listing > 'job/' AND listing < 'job0') members""";

    public record Recent(List<String> statuses, long seconds) {}

    public Filter(String listing, List<String> statuses, @Nullable String name, @Nullable String host) {
        this(listing, statuses, name, host, null, null, null, false, null, null, null, null);
    }

    public static Filter all(String listing) {
        return new Filter(listing, List.of(), null, null);
    }

    public Filter ownedBy(@Nullable String user) {
        return FilterBuilder.builder(this).owner(user).build();
    }

    public Filter inQueue(@Nullable String wanted) {
        return FilterBuilder.builder(this).queue(wanted).build();
    }

    public Filter chargedTo(@Nullable List<String> wanted) {
        return FilterBuilder.builder(this).accounts(wanted).build();
    }

    public Filter between(@Nullable Instant first, @Nullable Instant last) {
        return FilterBuilder.builder(this).since(first).until(last).build();
    }

    /** In upper or lower case. */
    public Filter withInName(@Nullable String part) {
        return FilterBuilder.builder(this).nameContains(part).build();
    }

    public Filter or(Recent lately) {
        return FilterBuilder.builder(this).recent(lately).build();
    }

    public Filter reversed() {
        return FilterBuilder.builder(this).descending(!descending).build();
    }

    String order() {
        return descending ? "sort_key DESC" : "sort_key";
    }

    /** Each status is read from its own part of an index, so that the cost does not grow with the history. */
    String query(String columns, String afterSortKey, int limit, List<Object> arguments) {
        String first = " ORDER BY " + order() + " LIMIT " + limit + ")";
        List<String> parts = new ArrayList<>();
        if (statuses.isEmpty() && recent == null) {
            parts.add("(" + rows(columns, afterSortKey, arguments) + first);
        }
        for (String status : new LinkedHashSet<>(statuses)) {
            parts.add("(" + rows(columns, afterSortKey, arguments) + " AND status = ?" + first);
            arguments.add(status);
        }
        if (recent != null) {
            // OFFSET keeps the planner from walking the whole listing in order.
            arguments.addAll(List.of(listing, recent.seconds()));
            parts.add("(SELECT * FROM (SELECT " + columns
                    + " FROM catalog WHERE listing = ? AND finished > now() - ? * interval '1 second' OFFSET 0) lately WHERE "
                    + narrowed(afterSortKey, arguments) + " AND status = ANY(?)" + first);
            arguments.add(recent.statuses().toArray(String[]::new));
        }
        if (listing.equals("job") && host != null) {
            // An array is on no host, so its members stand in for it.
            parts.add("(SELECT " + columns + " FROM " + MEMBERS + " WHERE " + narrowed(afterSortKey, arguments)
                    + inState(arguments) + first);
        }
        return "SELECT * FROM (" + String.join(" UNION ALL ", parts) + ") parts";
    }

    private String inState(List<Object> arguments) {
        if (statuses.isEmpty() && recent == null) {
            return "";
        }
        arguments.add(statuses.toArray(String[]::new));
        arguments.add((recent == null ? List.<String>of() : recent.statuses()).toArray(String[]::new));
        arguments.add(recent == null ? 0 : recent.seconds());
        return " AND (status = ANY(?) OR status = ANY(?) AND finished > now() - ? * interval '1 second')";
    }

    private String rows(String columns, String afterSortKey, List<Object> arguments) {
        arguments.add(listing);
        return "SELECT " + columns + " FROM catalog WHERE listing = ? AND " + narrowed(afterSortKey, arguments);
    }

    private String narrowed(String afterSortKey, List<Object> arguments) {
        arguments.add(afterSortKey);
        // The empty key is below every other, and stands for the start in either direction.
        String beyond = descending && !afterSortKey.isEmpty() ? "sort_key < ?" : "sort_key > ?";
        return beyond
                + equal("name", name, arguments)
                + test("strpos(lower(name), lower(?)) > 0", nameContains, arguments)
                + equal("host", host, arguments)
                + equal("owner", owner, arguments)
                + equal("queue", queue, arguments)
                + test("account = ANY(?)", accounts == null ? null : accounts.toArray(String[]::new), arguments)
                + test("coalesce(finished, 'infinity') >= ?::timestamptz", since, arguments)
                + test("submitted < ?::timestamptz", until, arguments);
    }

    private static String equal(String column, @Nullable String value, List<Object> arguments) {
        return test(column + " = ?", value, arguments);
    }

    private static String test(String condition, @Nullable Object value, List<Object> arguments) {
        if (value == null) {
            return "";
        }
        arguments.add(value instanceof Instant ? value.toString() : value);
        return " AND " + condition;
    }
}
