package dev.drover.persistence;

import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The networks and their leased addresses, within one transaction. An address is a number. */
public final class NetworkTable {
    private final Handle handle;

    /** An unmanaged one has an empty range. */
    public record Network(
            String name,
            String bridge,
            long firstIp,
            long lastIp,
            int prefixLength,
            @Nullable String gateway,
            List<String> dns,
            @Nullable List<String> users,
            boolean dhcp,
            boolean nat,
            @Nullable String uplink,
            @Nullable Integer vlan) {
        public boolean isUnmanaged() {
            return lastIp < firstIp;
        }
    }

    public record Lease(@Nullable Long ip, String mac, long vm) {}

    NetworkTable(Handle handle) {
        this.handle = handle;
    }

    /** No other can be added until the transaction ends. */
    public List<Network> lockAll() {
        handle.execute("LOCK TABLE network IN SHARE ROW EXCLUSIVE MODE");
        return select("true ORDER BY name");
    }

    public void add(Network network) {
        handle.execute(
                "INSERT INTO network VALUES (?, ?, ?, ?, ?, ?, ?, ?::text[], ?, ?, ?, ?)",
                network.name(),
                network.bridge(),
                network.firstIp(),
                network.lastIp(),
                network.prefixLength(),
                network.gateway(),
                network.dns().toArray(String[]::new),
                Rows.texts(network.users()),
                network.dhcp(),
                network.nat(),
                network.uplink(),
                network.vlan());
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

    /** In the order of their addresses, or of their MACs if they have none. */
    public List<Lease> leases(String network, long afterIp, String afterMac, int limit) {
        return selectLeases(
                "network = ? AND (ip > ? OR (ip IS NULL AND mac > ?)) ORDER BY ip, mac LIMIT ?",
                network,
                afterIp,
                afterMac,
                limit);
    }

    public Optional<Lease> leaseOf(String mac) {
        return selectLeases("mac = ?", mac).stream().findFirst();
    }

    /** A number that none of its cards has. */
    public int nextCard(long vm) {
        return handle.select("SELECT coalesce(max(nic) + 1, 0) FROM address WHERE vm = ?", vm)
                .mapTo(int.class)
                .one();
    }

    /** The numbers of its cards on that network. */
    public List<Integer> cardsOn(long vm, String network) {
        return handle.select("SELECT nic FROM address WHERE vm = ? AND network = ? ORDER BY nic", vm, network)
                .mapTo(int.class)
                .list();
    }

    public Optional<Lease> leaseOf(long ip) {
        return selectLeases("ip = ?", ip).stream().findFirst();
    }

    public Optional<Lease> leaseOf(long vm, int nic) {
        return selectLeases("vm = ? AND nic = ?", vm, nic).stream().findFirst();
    }

    /** Not one whose usual MAC was chosen for some other card. */
    public Optional<Long> lowestFree(Network network) {
        return handle.select("""
            SELECT ip FROM generate_series(?::bigint, ?::bigint) next (ip)
            WHERE NOT EXISTS (SELECT FROM address WHERE ip = next.ip)
            AND (SELECT count(*) FROM address WHERE mac = '02:00' || regexp_replace(lpad(to_hex(next.ip), 8, '0'), '(..)', ':\\1', 'g')) = 0
            ORDER BY ip LIMIT 1""", network.firstIp(), network.lastIp())
                .mapTo(long.class)
                .findFirst();
    }

    /** False if another card has taken that MAC meanwhile. */
    public boolean lease(Lease lease, String network, int nic) {
        return handle.execute(
                        "INSERT INTO address (ip, mac, network, vm, nic) VALUES (?, ?, ?, ?, ?) ON CONFLICT (mac) DO NOTHING",
                        lease.ip(),
                        lease.mac(),
                        network,
                        lease.vm(),
                        nic)
                == 1;
    }

    /** For a VM that was found running after a restore. An older VM that seems to have the address was deleted since. */
    public void leaseAgain(Lease lease, String network) {
        handle.execute("DELETE FROM address WHERE (ip = ? OR mac = ?) AND vm < ?", lease.ip(), lease.mac(), lease.vm());
        handle.execute("""
            INSERT INTO address (ip, mac, network, vm, nic) SELECT ?, ?, name, vm, ? FROM network, holder
            WHERE coalesce(? BETWEEN first_ip AND last_ip, name = ?) AND vm = ? ON CONFLICT DO NOTHING""", lease.ip(), lease.mac(), nextCard(lease.vm()), lease.ip(), network, lease.vm());
    }

    private List<Lease> selectLeases(String condition, Object... arguments) {
        return handle.select("SELECT ip, mac, vm FROM address WHERE " + condition, arguments)
                .map((row, context) -> new Lease(row.getObject(1, Long.class), row.getString(2), row.getLong(3)))
                .list();
    }

    private List<Network> select(String condition, Object... arguments) {
        return handle.select(
                        "SELECT name, bridge, first_ip, last_ip, prefix_length, gateway, dns, users, dhcp, nat, uplink, vlan FROM network WHERE "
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
                        Rows.textsOrNull(row, 8),
                        row.getBoolean(9),
                        row.getBoolean(10),
                        row.getString(11),
                        row.getObject(12, Integer.class)))
                .list();
    }
}
