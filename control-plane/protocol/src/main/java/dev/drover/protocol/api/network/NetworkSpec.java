package dev.drover.protocol.api.network;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A bridge that hosts have, and the addresses that VMs on it are leased.
 *
 * @param prefixLength of the subnet; 24 by default
 * @param users who may put a VM on it, beside operators; everyone by default */
public record NetworkSpec(
        String name,
        String bridge,
        String firstIp,
        String lastIp,
        @Nullable Integer prefixLength,
        @Nullable String gateway,
        @Nullable List<String> dns,
        @Nullable List<String> users) {
    private static final int MOST_ADDRESSES = 1 << 16;
    private static final int MOST_NAME_SERVERS = 8;

    public NetworkSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the network one.");
        Checks.label("name", name);
        Checks.require(
                bridge != null && bridge.matches("\\w[\\w.-]{0,14}"),
                "bridge is missing, or is not the name of an interface.",
                "Give one such as br0.");
        Checks.range("prefixLength", prefixLength, 1, 30);
        long first = Ipv4.parse("firstIp", firstIp);
        long last = Ipv4.parse("lastIp", lastIp);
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
        if (gateway != null) {
            long router = Ipv4.parse("gateway", gateway);
            Checks.require(
                    (router & mask) == (first & mask) && (router < first || router > last),
                    "The gateway is in the range, or is not in " + subnet + ".",
                    "Give an address of that subnet which no VM can be leased.");
        }
        Checks.range("The number of dns", nameServers().size(), 0, MOST_NAME_SERVERS);
        nameServers().forEach(server -> Ipv4.parse("dns", server));
        UserList.check(users);
        return new NetworkSpec(
                name, bridge, firstIp, lastIp, prefix(), gateway, nameServers(), UserList.unlessEveryone(users));
    }

    public int prefix() {
        return requireNonNullElse(prefixLength, 24);
    }

    public List<String> nameServers() {
        return requireNonNullElse(dns, List.of());
    }
}
