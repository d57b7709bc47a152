package dev.drover.persistence;

import java.math.BigDecimal;
import org.jdbi.v3.core.Handle;

/** What each VM counts for in its owner's budget and in its datastore's promises, within one transaction. */
public final class VmTable {
    private final Handle handle;

    VmTable(Handle handle) {
        this.handle = handle;
    }

    /** No other VM of that owner or that datastore is counted until the transaction ends. Take it before any other lock. */
    public void lock(String ownerOrDatastore) {
        handle.execute("SELECT pg_advisory_xact_lock(?, hashtext(?))", Locks.BUDGETS, ownerOrDatastore);
    }

    public int set(long vm, String owner, String datastore, long diskBytes) {
        return handle.execute(
                "UPDATE holder SET owner = ?, datastore = ?, disk_bytes = ? WHERE vm = ?",
                owner,
                datastore,
                diskBytes,
                vm);
    }

    public long diskBytesOf(String owner) {
        return sum("SELECT coalesce(sum(disk_bytes), 0) FROM holder WHERE owner = ?", owner);
    }

    public long diskBytesOf(String owner, String datastore) {
        return sum(
                "SELECT coalesce(sum(disk_bytes), 0) FROM holder WHERE owner = ? AND datastore = ?", owner, datastore);
    }

    public long diskBytesIn(String datastore) {
        return sum("SELECT coalesce(sum(disk_bytes), 0) FROM holder WHERE datastore = ?", datastore);
    }

    public long addressesOf(String owner) {
        return sum("SELECT count(*) FROM address JOIN holder USING (vm) WHERE owner = ?", owner);
    }

    public long addressesOf(String owner, String network) {
        return sum(
                "SELECT count(*) FROM address JOIN holder USING (vm) WHERE owner = ? AND network = ?", owner, network);
    }

    private long sum(String query, Object... arguments) {
        return handle.select(query, arguments)
                .mapTo(BigDecimal.class)
                .one()
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }
}
