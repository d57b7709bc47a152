package dev.drover.server.network;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.NetworkTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.NicView;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives a VM's new cards their addresses, within one transaction. A card whose number has a lease gets that one again. */
public record Addresses(NetworkTable table, long vm, String usualModel) {
    public List<NicView> take(List<NicSpec> cards, int firstNumber) {
        // In order of name, so that two VMs never wait for each other's networks.
        Map<String, NetworkTable.Network> networks = new TreeMap<>();
        cards.stream()
                .map(NicSpec::network)
                .distinct()
                .sorted()
                .forEach(name -> networks.put(
                        name,
                        table.lock(name)
                                .orElseThrow(() -> Refusal.invalid(
                                                "There is no network '" + name + "'.", "See drover network list.")
                                        .exception())));
        SortedMap<Integer, NicView> nics = new TreeMap<>();
        // Those that name an address go first, or another card could be given it.
        IntStream.range(0, cards.size())
                .boxed()
                .sorted(Comparator.comparing(
                        nic -> cards.get(nic).ip() == null && cards.get(nic).mac() == null))
                .forEach(nic -> nics.put(
                        nic,
                        lease(
                                firstNumber + nic,
                                cards.get(nic),
                                requireNonNull(networks.get(cards.get(nic).network())))));
        return List.copyOf(nics.values());
    }

    private NicView lease(int nic, NicSpec card, NetworkTable.Network network) {
        NetworkTable.Lease lease = table.leaseOf(vm, nic).orElseGet(() -> {
            Long ip = address(card, network);
            String mac = card.mac() != null ? card.mac() : ip != null ? Ipv4.mac(ip) : randomMac();
            NetworkTable.Lease free = new NetworkTable.Lease(ip, mac, vm);
            if (!table.lease(free, network.name(), nic)) {
                throw taken(mac, table.leaseOf(mac).orElse(free));
            }
            return free;
        });
        return new NicView(
                network.name(),
                network.bridge(),
                requireNonNullElse(card.model(), usualModel),
                lease.mac(),
                lease.ip() == null ? null : Ipv4.format(lease.ip()),
                network.prefixLength(),
                network.gateway(),
                network.dns(),
                null,
                network.dhcp() ? true : null,
                network.nat() ? true : null,
                network.uplink(),
                network.vlan());
    }

    private @Nullable Long address(NicSpec card, NetworkTable.Network network) {
        if (network.isUnmanaged()) {
            Checks.require(
                    card.ip() == null,
                    "The network '" + network.name() + "' is unmanaged, and leases no address.",
                    "Leave the address out.");
            return null;
        } else if (card.ip() != null) {
            return asked(card.ip(), network);
        }
        // OpenNebula makes a MAC from the address, as Drover does.
        long inMac = card.mac() != null && card.mac().startsWith("02:00:")
                ? Long.parseLong(card.mac().substring(6).replace(":", ""), 16)
                : -1;
        return inMac >= network.firstIp() && inMac <= network.lastIp()
                ? asked(Ipv4.format(inMac), network)
                : anyOf(network);
    }

    private static String randomMac() {
        byte[] bytes = new byte[5];
        ThreadLocalRandom.current().nextBytes(bytes);
        return "06:" + HexFormat.ofDelimiter(":").formatHex(bytes);
    }

    private long anyOf(NetworkTable.Network network) {
        return table.lowestFree(network)
                .orElseThrow(() -> new Refusal(
                                Refusal.Code.IN_USE,
                                "The network '" + network.name() + "' has no address left.",
                                "Delete a VM that is on it, or use another network.")
                        .exception());
    }

    private long asked(String text, NetworkTable.Network network) {
        long ip = Ipv4.parse("nics.ip", text);
        Checks.require(
                ip >= network.firstIp() && ip <= network.lastIp(),
                text + " is not an address of the network '" + network.name() + "'.",
                "Give one from " + Networks.range(network) + ", or none.");
        table.leaseOf(ip).ifPresent(held -> {
            throw taken(text, held);
        });
        return ip;
    }

    private RefusedException taken(String address, NetworkTable.Lease held) {
        return new Refusal(
                        Refusal.Code.IN_USE,
                        address + " is leased to "
                                + (held.vm() == vm ? "another of this VM's cards" : "VM " + held.vm()) + ".",
                        "Give another address, or none.")
                .exception();
    }
}
