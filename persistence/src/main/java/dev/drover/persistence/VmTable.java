package dev.drover.persistence;

import java.math.BigDecimal;
import java.util.List;
import org.jdbi.v3.core.Handle;

/** What each VM holds, and what it counts for in its owner's budget and in its datastore's promises, within one transaction. */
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
        return sum("SELECT coalesce(sum(disk_bytes), 0) FROM disk_promise WHERE owner = ?", owner);
    }

    public long diskBytesOf(String owner, String datastore) {
        return sum(
                "SELECT coalesce(sum(disk_bytes), 0) FROM disk_promise WHERE owner = ? AND datastore = ?",
                owner,
                datastore);
    }

    public long diskBytesIn(String datastore) {
        return sum("SELECT coalesce(sum(disk_bytes), 0) FROM disk_promise WHERE datastore = ?", datastore);
    }

    public long addressesOf(String owner) {
        return sum("SELECT count(*) FROM address JOIN holder USING (vm) WHERE owner = ?", owner);
    }

    public long addressesOf(String owner, String network) {
        return sum(
                "SELECT count(*) FROM address JOIN holder USING (vm) WHERE owner = ? AND network = ?", owner, network);
    }

    /** Notes that something is set aside for it, which it has yet to be told of. */
    public void beginChange(long vm) {
        handle.execute("UPDATE holder SET changing_since = now() WHERE vm = ?", vm);
    }

    /** Those whose last change was begun so long ago that it has been made, or never will be. */
    public List<Long> changedLongAgo(int limit) {
        return handle.select("SELECT vm FROM holder WHERE changing_since < now() - interval '10 min' LIMIT ?", limit)
                .mapTo(long.class)
                .list();
    }

    /** False if another change has been begun lately. If not, none can be until the transaction ends. */
    public boolean endChange(long vm) {
        return handle.execute(
                        "UPDATE holder SET changing_since = NULL WHERE vm = ? AND changing_since < now() - interval '10 min'",
                        vm)
                == 1;
    }

    /** What a VM can keep from others, each by its key as text. */
    public enum Held {
        IMAGE("image_use", "image"),
        CARD("address", "mac"),
        FIREWALL("firewall_use", "firewall"),
        VOLUME("volume", "id");

        private final String table;
        private final String key;

        Held(String table, String key) {
            this.table = table;
            this.key = key;
        }
    }

    public List<String> held(long vm, Held kind) {
        return handle.select("SELECT " + kind.key + "::text FROM " + kind.table + " WHERE vm = ?", vm)
                .mapTo(String.class)
                .list();
    }

    public void release(long vm, Held kind, String key) {
        String verb = kind == Held.VOLUME ? "UPDATE volume SET vm = NULL" : "DELETE FROM " + kind.table;
        handle.execute(verb + " WHERE vm = ? AND " + kind.key + "::text = ?", vm, key);
    }

    public void useFirewall(long vm, long firewall, long revision) {
        handle.execute("""
            INSERT INTO firewall_use SELECT vm, id, ? FROM holder, document WHERE vm = ? AND id = ?
            ON CONFLICT (vm, firewall) DO UPDATE SET revision = excluded.revision""", revision, vm, firewall);
    }

    /** How many VMs have it at a revision below this one. */
    public long behindFirewall(long firewall, long belowRevision) {
        return sum("SELECT count(*) FROM firewall_use WHERE firewall = ? AND revision < ?", firewall, belowRevision);
    }

    /** Some of them, so that those which cannot take new rules just now hold up no others. */
    public List<Long> withOutdatedFirewalls(int limit) {
        return handle.select("""
            SELECT vm FROM document JOIN firewall_use ON firewall = id AND firewall_use.revision < document.revision
            GROUP BY vm ORDER BY random() LIMIT ?""", limit).mapTo(long.class).list();
    }

    private long sum(String query, Object... arguments) {
        return handle.select(query, arguments)
                .mapTo(BigDecimal.class)
                .one()
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }
}
