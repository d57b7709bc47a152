package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.StatementContext;

/** The totals of usage. They are added to by the drain, in its own transaction, so each attempt is counted once. */
public final class Totals {
    private final Database database;

    public Totals(Database database) {
        this.database = database;
    }

    static void add(Handle handle, List<Spent> spent) {
        if (spent.isEmpty()) {
            return;
        }
        handle.execute(
                """
                INSERT INTO usage AS was
                SELECT day, owner, queue, sum(allocated), sum(used), sum(memory), sum(gpus), account
                FROM unnest(?::date[], ?::text[], ?::text[], ?::float8[], ?::float8[], ?::float8[], ?::float8[], ?::text[])
                    AS spent (day, owner, queue, allocated, used, memory, gpus, account)
                GROUP BY day, owner, queue, account
                ON CONFLICT (day, owner, queue, account) DO UPDATE SET
                    allocated_cpu_seconds = was.allocated_cpu_seconds + excluded.allocated_cpu_seconds,
                    used_cpu_seconds = was.used_cpu_seconds + excluded.used_cpu_seconds,
                    memory_gib_seconds = was.memory_gib_seconds + excluded.memory_gib_seconds,
                    gpu_seconds = was.gpu_seconds + excluded.gpu_seconds""",
                Drain.column(spent, Spent::day),
                Drain.column(spent, Spent::owner),
                Drain.column(spent, Spent::queue),
                Drain.column(spent, Spent::allocatedCpuSeconds),
                Drain.column(spent, Spent::usedCpuSeconds),
                Drain.column(spent, Spent::memoryGibSeconds),
                Drain.column(spent, Spent::gpuSeconds),
                Drain.column(spent, Spent::account));
    }

    /** Gives the reader each row from the first day to the last, without holding them all. */
    public CompletableFuture<Void> read(LocalDate first, LocalDate last, Consumer<Spent> reader) {
        return database.change(handle -> {
                    handle.select("SELECT * FROM usage WHERE day BETWEEN ? AND ?", first, last)
                            .setFetchSize(10_000)
                            .map(Totals::spent)
                            .forEach(reader);
                    return reader;
                })
                .thenAccept(done -> {});
    }

    /** What each account has had in each month, dated on its first day. The owner and the queue are empty. */
    public CompletableFuture<List<Spent>> byAccountAndMonth() {
        return database.query(handle -> handle.select("""
                SELECT date_trunc('month', day)::date, '', '', sum(allocated_cpu_seconds), sum(used_cpu_seconds),
                       sum(memory_gib_seconds), sum(gpu_seconds), account
                FROM usage WHERE account <> '' GROUP BY 1, account""").map(Totals::spent).list());
    }

    private static Spent spent(ResultSet row, StatementContext unused) throws SQLException {
        return new Spent(
                row.getObject(1, LocalDate.class),
                row.getString(2),
                row.getString(8),
                row.getString(3),
                row.getDouble(4),
                row.getDouble(5),
                row.getDouble(6),
                row.getDouble(7));
    }
}
