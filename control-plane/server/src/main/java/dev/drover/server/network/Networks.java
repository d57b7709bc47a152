package dev.drover.server.network;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.NetworkTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.AddressView;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.network.NetworkSpec;
import dev.drover.protocol.api.network.NetworkView;
import dev.drover.protocol.api.user.UserList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The rules for adding and deleting networks. Ranges never overlap, so an address and its MAC are unique in the cluster. */
public final class Networks {
    private final Inventory inventory;

    public Networks(Inventory inventory) {
        this.inventory = inventory;
    }

    /** Adding the same network again changes nothing. */
    public CompletableFuture<NetworkView> add(NetworkSpec spec, String by) {
        NetworkTable.Network network = new NetworkTable.Network(
                spec.name(),
                spec.bridge(),
                Ipv4.parse("firstIp", spec.firstIp()),
                Ipv4.parse("lastIp", spec.lastIp()),
                spec.prefix(),
                spec.gateway(),
                spec.nameServers(),
                spec.users());
        return inventory.transact(tables -> {
            List<NetworkTable.Network> rivals = tables.networks().rivals(network);
            if (rivals.isEmpty()) {
                tables.networks().add(network);
                tables.note(by, "add-network", network.name());
            } else if (!rivals.contains(network)) {
                throw clash(network, rivals.get(0)).exception();
            }
            return view(tables, network);
        });
    }

    /** VMs that are on it already stay. */
    public CompletableFuture<NetworkView> setUsers(String name, UserList list, String by) {
        return inventory.transact(tables -> {
            tables.networks().setUsers(name, UserList.unlessEveryone(list.users()));
            tables.note(by, "set-network-users", name);
            return view(tables, tables.networks().named(name).orElseThrow(() -> unknown(name)));
        });
    }

    private static Refusal clash(NetworkTable.Network network, NetworkTable.Network rival) {
        return rival.name().equals(network.name())
                ? new Refusal(
                        Refusal.Code.ALREADY_EXISTS,
                        "Another network is already named '" + network.name() + "'.",
                        "Delete it first, or choose another name.")
                : new Refusal(
                        Refusal.Code.ALREADY_EXISTS,
                        "The range overlaps that of the network '" + rival.name() + "', " + range(rival) + ".",
                        "Choose addresses that no other network has.");
    }

    public CompletableFuture<List<NetworkView>> after(String name, int limit) {
        return inventory.transact(tables -> tables.networks().after(name, limit).stream()
                .map(network -> view(tables, network))
                .toList());
    }

    public CompletableFuture<NetworkView> named(String name) {
        return inventory.transact(
                tables -> view(tables, tables.networks().named(name).orElseThrow(() -> unknown(name))));
    }

    public CompletableFuture<List<AddressView>> addresses(String name, long afterIp, int limit) {
        return inventory.transact(tables -> {
            NetworkTable.Network network = tables.networks().named(name).orElseThrow(() -> unknown(name));
            return tables.networks().leases(network.name(), afterIp, limit).stream()
                    .map(lease ->
                            new AddressView(Ipv4.format(lease.ip()), Ipv4.mac(lease.ip()), Long.toString(lease.vm())))
                    .toList();
        });
    }

    public CompletableFuture<Void> delete(String name, String by) {
        return inventory
                .transact(tables -> {
                    tables.freeAbandoned();
                    NetworkTable.Network network = tables.networks().lock(name).orElseThrow(() -> unknown(name));
                    List<NetworkTable.Lease> first = tables.networks().leases(name, -1, 1);
                    if (!first.isEmpty()) {
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The network '" + name + "' is in use by VM "
                                                + first.get(0).vm() + ".",
                                        "Delete the VMs on it first.")
                                .exception();
                    }
                    tables.networks().delete(name);
                    tables.note(by, "delete-network", name);
                    return network;
                })
                .thenAccept(deleted -> {});
    }

    static String range(NetworkTable.Network network) {
        return Ipv4.format(network.firstIp()) + " to " + Ipv4.format(network.lastIp());
    }

    private static RefusedException unknown(String name) {
        return new Refusal(
                        Refusal.Code.NOT_FOUND,
                        "There is no network '" + Checks.shortened(name) + "'.",
                        "See drover network list.")
                .exception();
    }

    private static NetworkView view(Inventory.Tables tables, NetworkTable.Network network) {
        NetworkSpec spec = new NetworkSpec(
                network.name(),
                network.bridge(),
                Ipv4.format(network.firstIp()),
                Ipv4.format(network.lastIp()),
                network.prefixLength(),
                network.gateway(),
                network.dns(),
                network.users());
        return new NetworkView(
                network.name(),
                spec,
                network.lastIp() - network.firstIp() + 1,
                tables.networks().leased(network.name()));
    }
}
