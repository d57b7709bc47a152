package dev.drover.persistence;

import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The networks and their leased addresses, within one transaction. An address is a number. */
public final class NetworkTable {
    private final Handle handle;

    public record Network(
            String name,
            String bridge,
            long firstIp,
            long lastIp,
            int prefixLength,
            @Nullable String gateway,
            List<String> dns,
            @Nullable List<String> users) {}

    public record Lease(long ip, long vm) {}

    NetworkTable(Handle handle) {
        this.handle = handle;
    }

    /** Those of this name, or with an address of this range. No other can be added until the transaction ends. */
    public List<Network> rivals(Network network) {
        handle.execute("LOCK TABLE network IN SHARE ROW EXCLUSIVE MODE");
        return select(
                "name = ? OR (first_ip <= ? AND last_ip >= ?) ORDER BY name",
                network.name(),
                network.lastIp(),
                network.firstIp());
    }

    public void add(Network network) {
        handle.execute(
                "INSERT INTO network VALUES (?, ?, ?, ?, ?, ?, ?, ?::text[])",
                network.name(),
                network.bridge(),
                network.firstIp(),
                network.lastIp(),
                network.prefixLength(),
                network.gateway(),
                network.dns().toArray(String[]::new),
                Rows.texts(network.users()));
    }

    public int setUsers(String name, @Nullable List<String> users) {
        return handle.execute("UPDATE network SET users = ?::text[] WHERE name = ?", Rows.texts(users), name);
    }

    public Optional<Network> named(String name) {
        return select("name = ?", name).stream().findFirst();
    }

    /** Nobody else can lease from it, or delete it, until the transaction ends. */
    public Optional<Network> lock(String name) {
        return select("name = ? FOR UPDATE", name).stream().findFirst();
    }

    public List<Network> after(String name, int limit) {
        return select("name > ? ORDER BY name LIMIT ?", name, limit);
    }

    public void delete(String name) {
        handle.execute("DELETE FROM network WHERE name = ?", name);
    }

    public long leased(String network) {
        return handle.select("SELECT count(*) FROM address WHERE network = ?", network)
                .mapTo(long.class)
                .one();
    }

    public List<Lease> leases(String network, long afterIp, int limit) {
        return selectLeases("network = ? AND ip > ? ORDER BY ip LIMIT ?", network, afterIp, limit);
    }

    public Optional<Lease> leaseOf(long ip) {
        return selectLeases("ip = ?", ip).stream().findFirst();
    }

    public Optional<Lease> leaseOf(long vm, int nic) {
        return selectLeases("vm = ? AND nic = ?", vm, nic).stream().findFirst();
    }

    public Optional<Long> lowestFree(Network network) {
        return handle.select("""
                SELECT ip FROM (SELECT ?::bigint AS ip UNION ALL SELECT ip + 1 FROM address WHERE network = ?) next
                WHERE ip <= ? AND NOT EXISTS (SELECT FROM address WHERE ip = next.ip) ORDER BY ip LIMIT 1""", network.firstIp(), network.name(), network.lastIp())
                .mapTo(long.class)
                .findFirst();
    }

    public void lease(long ip, String network, long vm, int nic) {
        handle.execute("INSERT INTO address (ip, network, vm, nic) VALUES (?, ?, ?, ?)", ip, network, vm, nic);
    }

    /** For a VM that was found running after a restore. An older VM that seems to have the address was deleted since. */
    public void leaseAgain(long ip, long vm, int nic) {
        handle.execute("""
                INSERT INTO address (ip, network, vm, nic)
                SELECT ?, name, vm, ? FROM network, holder WHERE ? BETWEEN first_ip AND last_ip AND vm = ?
                    AND NOT EXISTS (SELECT FROM address WHERE address.vm = holder.vm AND nic = ?)
                ON CONFLICT (ip) DO UPDATE SET vm = excluded.vm, nic = excluded.nic WHERE address.vm < excluded.vm""", ip, nic, ip, vm, nic);
    }

    private List<Lease> selectLeases(String condition, Object... arguments) {
        return handle.select("SELECT ip, vm FROM address WHERE " + condition, arguments)
                .map((row, context) -> new Lease(row.getLong(1), row.getLong(2)))
                .list();
    }

    private List<Network> select(String condition, Object... arguments) {
        return handle.select(
                        "SELECT name, bridge, first_ip, last_ip, prefix_length, gateway, dns, users FROM network WHERE "
                                + condition,
                        arguments)
                .map((row, context) -> new Network(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getInt(5),
                        row.getString(6),
                        List.of((String[]) row.getArray(7).getArray()),
                        Rows.textsOrNull(row, 8)))
                .list();
    }
}
