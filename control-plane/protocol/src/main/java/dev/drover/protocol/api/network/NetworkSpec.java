package dev.drover.protocol.api.network;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserList;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A bridge, and the addresses that VMs on it are leased. Hosts have the bridge already, unless it is for NAT or a VLAN.
 *
 * @param prefixLength of the subnet; 24 by default
 * @param users who may put a VM on it, beside operators. The default is everyone, and for an unmanaged one nobody
 * @param dhcp each host answers its own guests with their leased addresses
 * @param nat each host has a bridge of its own, through which its guests reach out. With no range, one is chosen
 * @param uplink the hosts' interface that carries the {@code vlan}
 * @param unmanaged it has no range, and guests may use any address
 */
@RecordBuilder
public record NetworkSpec(
        String name,
        @Nullable String bridge,
        @Nullable String firstIp,
        @Nullable String lastIp,
        @Nullable Integer prefixLength,
        @Nullable String gateway,
        @Nullable List<String> dns,
        @Nullable List<String> users,
        boolean dhcp,
        boolean nat,
        @Nullable String uplink,
        @Nullable Integer vlan,
        boolean unmanaged) {
    public static final String INTERFACE = "\\w[\\w.-]{0,14}";
    /** How the bridges are named that Drover makes. */
    public static final String OWN_BRIDGE = "dn\\p{XDigit}{10}";

    private static final int MOST_ADDRESSES = 1 << 16;
    private static final int MOST_NAME_SERVERS = 8;

    /** With the defaults filled in, as far as they do not depend on other networks. */
    public NetworkSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the network one.");
        Checks.displayName("name", name);
        checkBridge();
        UserList.check(users);
        NetworkSpecBuilder filled = NetworkSpecBuilder.builder(this)
                .users(unmanaged && users == null ? List.of() : UserList.unlessEveryone(users))
                .dns(nameServers())
                .dhcp(dhcp || nat);
        Checks.range("The number of dns", nameServers().size(), 0, MOST_NAME_SERVERS);
        nameServers().forEach(server -> Ipv4.parse("dns", server));
        boolean addressed = Stream.of(firstIp, lastIp, prefixLength, gateway).anyMatch(Objects::nonNull);
        Checks.require(
                !unmanaged || !(addressed || dhcp || nat || !nameServers().isEmpty()),
                "An unmanaged network has no range, gateway, DNS, DHCP or NAT.",
                "Leave those out.");
        if (unmanaged || (nat && !addressed)) {
            return filled.build();
        }
        Checks.range("prefixLength", prefixLength, 1, 30);
        long first = Ipv4.parse("firstIp", firstIp);
        String router = gateway == null && nat ? Ipv4.format((first & Ipv4.mask(prefix())) + 1) : gateway;
        checkRange(first, Ipv4.parse("lastIp", lastIp), router);
        return filled.prefixLength(prefix())
                .gateway(router)
                .dns(nat && nameServers().isEmpty() ? List.of(requireNonNull(router)) : nameServers())
                .build();
    }

    private void checkBridge() {
        Checks.require((uplink == null) == (vlan == null), "uplink and vlan go together.", "Give both, or a bridge.");
        Checks.require(
                (bridge != null ? 1 : 0) + (nat ? 1 : 0) + (vlan != null ? 1 : 0) == 1,
                "A network needs one of bridge, nat and vlan.",
                "Give exactly one, such as the bridge br0.");
        Checks.require(
                bridge == null || (bridge.matches(INTERFACE) && !bridge.matches(OWN_BRIDGE)),
                "bridge is not the name of an interface of the site's.",
                "Give one such as br0.");
        Checks.require(
                uplink == null || uplink.matches(INTERFACE),
                "uplink is not the name of an interface.",
                "Give one such as eth0.");
        Checks.range("vlan", vlan, 1, 4094);
    }

    private void checkRange(long first, long last, @Nullable String router) {
        long mask = Ipv4.mask(prefix());
        String subnet = Ipv4.format(first & mask) + "/" + prefix();
        Checks.require(
                first <= last && last - first < MOST_ADDRESSES,
                "The range does not rise, or has over " + MOST_ADDRESSES + " addresses.",
                "Put the lower address first, or make two networks.");
        Checks.require(
                (first - 1 & mask) == (last + 1 & mask),
                "The range is not within the hosts of " + subnet + ".",
                "Leave out the subnet's first and last address, or give a shorter prefix.");
        if (router != null) {
            long address = Ipv4.parse("gateway", router);
            Checks.require(
                    (address & mask) == (first & mask) && (address < first || address > last),
                    "The gateway is in the range, or is not in " + subnet + ".",
                    "Give an address of that subnet which no VM can be leased.");
        }
    }

    public int prefix() {
        return requireNonNullElse(prefixLength, 24);
    }

    public List<String> nameServers() {
        return requireNonNullElse(dns, List.of());
    }
}
