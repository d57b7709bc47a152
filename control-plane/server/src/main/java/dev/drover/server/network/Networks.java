package dev.drover.server.network;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.NetworkTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.AddressView;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.network.NetworkSpec;
import dev.drover.protocol.api.network.NetworkSpecBuilder;
import dev.drover.protocol.api.network.NetworkView;
import dev.drover.protocol.api.user.UserList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The rules for adding and deleting networks. Ranges never overlap, so an address and its MAC are unique in the cluster. */
public final class Networks {
    /** NAT networks get a /24 each of 10.213.0.0/16, which neither Docker, Kubernetes nor libvirt takes by default. */
    private static final long NAT_SUBNETS = Ipv4.parse("The subnet", "10.213.0.0");

    private final Inventory inventory;

    public Networks(Inventory inventory) {
        this.inventory = inventory;
    }

    /** Adding the same network again changes nothing. */
    public CompletableFuture<NetworkView> add(NetworkSpec spec, String by) {
        return inventory.transact(tables -> {
            List<NetworkTable.Network> all = tables.networks().lockAll();
            Optional<NetworkTable.Network> namesake = all.stream()
                    .filter(other -> other.name().equals(spec.name()))
                    .findFirst();
            List<NetworkTable.Network> others = all.stream()
                    .filter(other -> !other.name().equals(spec.name()))
                    .toList();
            NetworkTable.Network network = row(
                    spec.nat() && spec.firstIp() == null
                            ? withSubnet(
                                    spec,
                                    namesake.map(NetworkTable.Network::firstIp).orElseGet(() -> freeSubnet(others)))
                            : spec,
                    namesake.map(NetworkTable.Network::bridge)
                            .orElseGet(() -> "dn" + UUID.randomUUID().toString().substring(26)));
            Stream.concat(
                            namesake.filter(same -> !same.equals(network)).stream(),
                            others.stream().filter(other -> collide(network, other)))
                    .findFirst()
                    .ifPresent(rival -> {
                        throw clash(network, rival).exception();
                    });
            if (namesake.isEmpty()) {
                tables.networks().add(network);
                tables.note(by, "add-network", network.name());
            }
            return view(tables, network);
        });
    }

    private static NetworkTable.Network row(NetworkSpec spec, String ownBridge) {
        return new NetworkTable.Network(
                spec.name(),
                requireNonNullElse(spec.bridge(), ownBridge),
                spec.unmanaged() ? 0 : Ipv4.parse("firstIp", spec.firstIp()),
                spec.unmanaged() ? -1 : Ipv4.parse("lastIp", spec.lastIp()),
                spec.unmanaged() ? 0 : spec.prefix(),
                spec.gateway(),
                spec.nameServers(),
                spec.users(),
                spec.dhcp(),
                spec.nat(),
                spec.uplink(),
                spec.vlan());
    }

    private static NetworkSpec withSubnet(NetworkSpec spec, long within) {
        long subnet = within & Ipv4.mask(24);
        return NetworkSpecBuilder.builder(spec)
                .firstIp(Ipv4.format(subnet + 2))
                .lastIp(Ipv4.format(subnet + 254))
                .build()
                .checked();
    }

    private static long freeSubnet(List<NetworkTable.Network> others) {
        return LongStream.range(0, 256)
                .map(index -> NAT_SUBNETS + (index << 8))
                .filter(subnet -> others.stream()
                        .noneMatch(other -> subnetHolds(other, subnet) || (other.firstIp() & Ipv4.mask(24)) == subnet))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid("No subnet of 10.213.0.0/16 is free.", "Give the network a range.")
                        .exception());
    }

    /** A host routes the whole subnet of a NAT network to its bridge. */
    private static boolean collide(NetworkTable.Network one, NetworkTable.Network other) {
        return sameVlan(one, other)
                || (one.firstIp() <= other.lastIp() && one.lastIp() >= other.firstIp())
                || ((one.nat() || other.nat())
                        && (subnetHolds(one, other.firstIp()) || subnetHolds(other, one.firstIp())));
    }

    private static boolean subnetHolds(NetworkTable.Network network, long ip) {
        long mask = Ipv4.mask(network.prefixLength());
        return !network.isUnmanaged() && (network.firstIp() & mask) == (ip & mask);
    }

    private static boolean sameVlan(NetworkTable.Network one, NetworkTable.Network other) {
        return one.vlan() != null && one.vlan().equals(other.vlan()) && Objects.equals(one.uplink(), other.uplink());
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
        if (!rival.name().equals(network.name()) && sameVlan(network, rival)) {
            return new Refusal(
                    Refusal.Code.ALREADY_EXISTS,
                    "That VLAN is the network '" + rival.name() + "'.",
                    "Use that, or choose another VLAN.");
        }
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

    public CompletableFuture<List<AddressView>> addresses(String name, long afterIp, String afterMac, int limit) {
        return inventory.transact(tables -> {
            NetworkTable.Network network = tables.networks().named(name).orElseThrow(() -> unknown(name));
            return tables.networks().leases(network.name(), afterIp, afterMac, limit).stream()
                    .map(lease -> new AddressView(
                            lease.ip() == null ? null : Ipv4.format(lease.ip()),
                            lease.mac(),
                            Long.toString(lease.vm())))
                    .toList();
        });
    }

    public CompletableFuture<Void> delete(String name, String by) {
        return inventory
                .transact(tables -> {
                    tables.freeAbandoned();
                    NetworkTable.Network network = tables.networks().lock(name).orElseThrow(() -> unknown(name));
                    List<NetworkTable.Lease> first = tables.networks().leases(name, -1, "", 1);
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
        boolean ranged = !network.isUnmanaged();
        NetworkSpec spec = new NetworkSpec(
                network.name(),
                network.bridge(),
                ranged ? Ipv4.format(network.firstIp()) : null,
                ranged ? Ipv4.format(network.lastIp()) : null,
                ranged ? network.prefixLength() : null,
                network.gateway(),
                network.dns(),
                network.users(),
                network.dhcp(),
                network.nat(),
                network.uplink(),
                network.vlan(),
                !ranged);
        return new NetworkView(
                network.name(),
                spec,
                network.lastIp() - network.firstIp() + 1,
                tables.networks().leased(network.name()));
    }
}
