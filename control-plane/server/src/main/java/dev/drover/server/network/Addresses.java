package dev.drover.server.network;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.NetworkTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Gives a new VM's cards their addresses, within one transaction. A second try for the same VM gets the same ones. */
public record Addresses(NetworkTable table, long vm) {
    public List<NicView> take(List<VmSpec.NicSpec> cards) {
        // In order of name, so that two VMs never wait for each other's networks.
        Map<String, NetworkTable.Network> networks = new TreeMap<>();
        cards.stream()
                .map(VmSpec.NicSpec::network)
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
                .sorted(Comparator.comparing(nic -> cards.get(nic).ip() == null))
                .forEach(nic -> nics.put(
                        nic,
                        lease(
                                nic,
                                cards.get(nic),
                                requireNonNull(networks.get(cards.get(nic).network())))));
        return List.copyOf(nics.values());
    }

    private NicView lease(int nic, VmSpec.NicSpec card, NetworkTable.Network network) {
        long ip = table.leaseOf(vm, nic).map(NetworkTable.Lease::ip).orElseGet(() -> {
            long free = card.ip() == null ? anyOf(network) : asked(card.ip(), network);
            table.lease(free, network.name(), vm, nic);
            return free;
        });
        return new NicView(
                network.name(),
                network.bridge(),
                requireNonNullElse(card.model(), "virtio"),
                Ipv4.mac(ip),
                Ipv4.format(ip),
                network.prefixLength(),
                network.gateway(),
                network.dns());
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
        if (ip < network.firstIp() || ip > network.lastIp()) {
            throw Refusal.invalid(
                            text + " is not an address of the network '" + network.name() + "'.",
                            "Give one from " + Networks.range(network) + ", or none.")
                    .exception();
        }
        table.leaseOf(ip).ifPresent(held -> {
            throw new Refusal(
                            Refusal.Code.IN_USE,
                            text + " is leased to "
                                    + (held.vm() == vm ? "another of this VM's cards" : "VM " + held.vm()) + ".",
                            "Give another address, or none.")
                    .exception();
        });
        return ip;
    }
}
