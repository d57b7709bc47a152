package dev.drover.agent.network;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.network.NetworkSpec;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The bridge that Drover makes on a host for a NAT network or a VLAN, with an nftables table of the same name. */
record OwnBridge(NicView network) {
    /** Whatever network it is on, a guest has no business with its host. */
    private static final String RULES = """
            add table inet TABLE
            delete table inet TABLE
            table inet TABLE {
              chain input {
                type filter hook input priority 0;
                iifname != "BRIDGE" accept
            %s
                drop
              }
              chain forward {
                type filter hook forward priority 0;
                iifname "BRIDGE" oifname "BRIDGE" accept
            %s
                iifname "BRIDGE" drop
                oifname "BRIDGE" drop
              }
            %s
            }
            """;

    private static final String NAT_INPUT = """
            ct state established,related accept
            udp dport { 53, 67 } accept
            tcp dport 53 accept
            icmp type echo-request accept""";

    /** Link-local addresses are where a cloud keeps its host's credentials. */
    private static final String NAT_FORWARD = """
            iifname "BRIDGE" ip saddr SUBNET ip daddr != 169.254.0.0/16 accept
            oifname "BRIDGE" ct state established,related accept""";

    /** NFS and the like trust a host's low ports, so no guest gets one. */
    private static final String MASQUERADE = """
            chain outward {
              type nat hook postrouting priority srcnat;
              ip saddr SUBNET oifname != "BRIDGE" ip daddr != { SUBNET, 224.0.0.0/4, 255.255.255.255 } jump hide
            }
            chain hide {
              meta l4proto { tcp, udp } masquerade to :1024-65535
              masquerade
            }""";

    OwnBridge {
        if (!network.bridge().matches(NetworkSpec.OWN_BRIDGE)
                || !requireNonNullElse(network.uplink(), "none").matches(NetworkSpec.INTERFACE)) {
            throw new IllegalArgumentException("not a bridge of Drover's own: " + network.bridge());
        }
    }

    /** Safe to repeat from any point. The rules come first, so that the bridge is never up without them. */
    void make() throws IOException, InterruptedException {
        String bridge = network.bridge();
        boolean nat = network.nat() != null;
        List<String> present = Interfaces.all();
        if (nat && !present.contains(bridge)) {
            requireFreeSubnet();
        }
        NetworkTools.nft((nat
                        ? RULES.formatted(NAT_INPUT, NAT_FORWARD, MASQUERADE).replace("SUBNET", subnet(network))
                        : RULES.formatted("", "", ""))
                .replace("TABLE", table())
                .replace("BRIDGE", bridge));
        if (!present.contains(bridge)) {
            // With a MAC of its own, it does not take that of whichever port is lowest.
            NetworkTools.ip("link add %s address %s type bridge"
                    .formatted(bridge, "fe:" + bridge.substring(2).replaceAll("(..)(?!$)", "$1:")));
        }
        Path ipv6 = Path.of("/proc/sys/net/ipv6/conf", bridge, "disable_ipv6");
        if (Files.exists(ipv6)) {
            Files.writeString(ipv6, "1");
        }
        if (nat) {
            NetworkTools.ip("address replace %s/%s dev %s"
                    .formatted(Ipv4.format(Ipv4.parse("gateway", network.gateway())), network.prefixLength(), bridge));
            Path forwarding = Path.of("/proc/sys/net/ipv4/ip_forward");
            if (!Files.readString(forwarding).startsWith("1")) {
                Files.writeString(forwarding, "1");
            }
        } else {
            if (!present.contains(tagged())) {
                NetworkTools.ip("link add link %s name %s type vlan id %s"
                        .formatted(network.uplink(), tagged(), network.vlan()));
            }
            NetworkTools.ip("link set %s master %s up".formatted(tagged(), bridge));
        }
        NetworkTools.ip("link set %s arp %s up".formatted(bridge, nat ? "on" : "off"));
    }

    /** Its route would take the host's own traffic. */
    private void requireFreeSubnet() throws IOException, InterruptedException {
        String subnet = subnet(network);
        String routes = NetworkTools.ip("-4 route show root " + subnet)
                + NetworkTools.ip("-4 route show match " + subnet + " scope link")
                        .replaceAll("(?m)^default.*", "");
        if (!routes.isBlank()) {
            throw new IOException("its host already has a route to " + subnet + ", the subnet of the network "
                    + network.network() + "; make that network again with another range");
        }
    }

    void remove() throws IOException, InterruptedException {
        for (String own : List.of(tagged(), network.bridge())) {
            if (Interfaces.all().contains(own)) {
                NetworkTools.ip("link delete " + own);
            }
        }
        NetworkTools.removeTable("inet " + table());
    }

    static String subnet(NicView nic) {
        return Ipv4.format(Ipv4.parse("The address", nic.ip()) & Ipv4.mask(nic.prefixLength())) + "/"
                + nic.prefixLength();
    }

    private String table() {
        return "drover_" + network.bridge();
    }

    private String tagged() {
        return "dv" + network.bridge().substring(2);
    }
}
