package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import dev.drover.persistence.Rows;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;

/** Reads {@link Unfinished} through the catalog's partial indexes, so its cost does not grow with the history. */
public final class UnfinishedTable implements Unfinished {
    private final Database database;
    private final Supplier<CompletableFuture<Void>> fresh;

    public UnfinishedTable(Database database, Supplier<CompletableFuture<Void>> fresh) {
        this.database = database;
        this.fresh = fresh;
    }

    @Override
    public CompletableFuture<Void> fresh() {
        return fresh.get();
    }

    @Override
    public CompletableFuture<List<Row>> read(Part part, String afterActor) {
        String query = switch (part) {
            case ENTITIES -> page("CASE WHEN actor !~ '" + WOKEN_UNREAD + "' THEN state END", "owing", 1000);
            case DEMAND -> page("demand", "octet_length(demand) <= 2000", 5000);
            case LONG_DEMAND -> page("demand", "octet_length(demand) > 2000", 200);
        };
        return database.query(handle -> rows(handle, query, afterActor));
    }

    private static String page(String json, String condition, int rows) {
        return String.format(Locale.ROOT, """
            SELECT actor, json, bytes FROM (
                SELECT *, sum(coalesce(length, 0)) OVER (ORDER BY actor) - coalesce(length, 0) AS before FROM (
                    SELECT actor, %1$s AS json, octet_length(%1$s) AS length, octet_length(state) AS bytes
                    FROM catalog WHERE %2$s AND actor > ? ORDER BY actor LIMIT %3$d) wanted) sized
            WHERE before < %4$d ORDER BY actor""", json, condition, rows, Catalog.MOST_BYTES);
    }

    @Override
    public CompletableFuture<Due> due(Instant by) {
        return database.query(handle -> new Due(
                rows(
                        handle,
                        // Users take turns, so that one's thousands of start times delay no other's.
                        """
                        SELECT actor, NULL, octet_length(state) FROM catalog JOIN (
                            SELECT actor, row_number() OVER (PARTITION BY owner ORDER BY due) AS turn
                            FROM catalog WHERE due <= ?::timestamptz ORDER BY turn, due LIMIT 2000) next USING (actor)
                        ORDER BY turn, due""",
                        by.toString()),
                handle.select("SELECT due FROM catalog WHERE due IS NOT NULL ORDER BY due LIMIT 1")
                        .map((row, context) -> Rows.time(row, 1))
                        .findOne()
                        .orElse(null)));
    }

    private static List<Row> rows(Handle handle, String query, String argument) {
        return handle.select(query, argument)
                .map((row, context) -> new Row(row.getString(1), row.getString(2), row.getInt(3)))
                .list();
    }

    @Override
    public CompletableFuture<List<Spent>> usage(LocalDate first, LocalDate last) {
        List<Spent> spent = new ArrayList<>();
        return new Totals(database).read(first, last, spent::add).thenApply(done -> spent);
    }

    @Override
    public CompletableFuture<List<Spent>> spentByAccounts() {
        return new Totals(database).byAccountAndMonth();
    }

    @Override
    public void setAside(String actor, String why) {
        new DamagedActors(database).setAside(actor, why);
    }
}
