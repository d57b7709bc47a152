package dev.drover.agent.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.network.FirewallRule;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Lets a guest's card send only from its own MAC and IPv4 address, and be reached only as its firewalls allow. The rules are in
 * an nftables table of this agent's own.
 */
final class PortFilter {
    /**
     * A port whose elements are missing sends nothing. A guest may ask for an address and probe for one, but not hand any out.
     * RARP is how QEMU announces a guest that has migrated.
     */
    private static final String RULES = """
            table bridge TABLE {
              set macs { type ifname . ether_addr; }
              set ips { type ifname . ipv4_addr; }
              set unmanaged { type ifname; }
              set served { type ifname; }
              chain guests { type filter hook prerouting priority -300; }
              chain sent { type filter hook prerouting priority -200; }
              chain delivered { type filter hook postrouting priority 0; }
            }
            flush table bridge TABLE
            flush set bridge TABLE macs
            flush set bridge TABLE ips
            flush set bridge TABLE unmanaged
            flush set bridge TABLE served
            table bridge TABLE {
              chain guests {
                iifname != "PREFIX*" accept
                iifname . ether saddr != @macs drop
                ether type 0x8035 accept
                ether type { vlan, 8021ad } drop
                udp sport { 67, 547 } drop
                icmpv6 type nd-router-advert drop
                iifname . arp saddr ether != @macs drop
                iifname @unmanaged accept
                meta protocol != { ip, arp } drop
                iifname . arp saddr ip @ips accept
                arp saddr ip 0.0.0.0 accept
                iifname . ip saddr @ips accept
                ip saddr 0.0.0.0 udp dport 67 accept
                drop
              }
              chain delivered {
                iifname @served udp dport 67 oifname != "DHCP*" drop
              }
            }
            """;

    /**
     * It tracks no connections. So TCP goes on after a migration, and no guest can fill a table that the host needs. Only the
     * first packet of a connection is judged, and UDP is let in from where the guest has lately sent some.
     */
    private static final String FIREWALL = """
            table bridge TABLE {
              set udp_CARD { type ipv4_addr . inet_service . inet_service; flags dynamic, timeout; timeout 3m; size 65536; }
              chain to_CARD {
                meta protocol arp accept
                meta protocol != ip drop
                ip frag-off & 0x1fff != 0 accept
                tcp flags & (syn | ack) != syn accept
                udp sport 67 udp dport 68 accept
                ip saddr . udp sport . udp dport @udp_CARD accept
                icmp type { echo-reply, destination-unreachable, time-exceeded } accept
            ALLOWED
                drop
              }
              chain sent {
                iifname PORTS update @udp_CARD { ip daddr . udp dport . udp sport }
              }
              chain delivered {
                oifname PORTS jump to_CARD
              }
            }
            """;

    private static final String NO_FIREWALL = """
            add chain bridge TABLE to_CARD
            delete chain bridge TABLE to_CARD
            add set bridge TABLE udp_CARD { type ipv4_addr . inet_service . inet_service; flags dynamic, timeout; timeout 3m; size 65536; }
            delete set bridge TABLE udp_CARD
            """;

    private final String table;
    private final String tag;

    PortFilter(String agentTag) {
        table = "drover_" + agentTag;
        tag = agentTag.substring(0, 5);
    }

    /** A router's differs, and so meets no rule on what it sends. */
    String port(NicView nic) {
        return (nic.router() == null ? "df" : "dr") + tag + key(nic);
    }

    /** The address, which only one card of the cluster has; or else a digest of the MAC. */
    private static String key(NicView nic) {
        return nic.ip() != null
                ? HexFormat.of().toHexDigits((int) Ipv4.parse("The address", nic.ip()))
                : UUID.nameUUIDFromBytes(nic.mac().getBytes(UTF_8)).toString().substring(0, 8);
    }

    /** Before the ports exist. It also puts back the rules of those that do, which the site's own firewall may have flushed. */
    void apply(Collection<Card> cards, Collection<Card> gone) throws IOException, InterruptedException {
        Map<String, Card> byKey = new TreeMap<>();
        cards.forEach(card -> byKey.put(key(card.nic()), card));
        StringBuilder rules = new StringBuilder();
        for (String port : Interfaces.all()) {
            if (port.matches("df" + tag + "\\p{XDigit}{8}") && !byKey.containsKey(port.substring(port.length() - 8))) {
                // An agent that kept no record of cards started this guest.
                long ip = HexFormat.fromHexDigitsToLong(port.substring(port.length() - 8));
                rules.append(element("macs", port, Ipv4.mac(ip))).append(element("ips", port, Ipv4.format(ip)));
            }
        }
        gone.stream()
                .filter(card -> card.allow() != null)
                .map(card -> key(card.nic()))
                .filter(key -> !byKey.containsKey(key)
                        || requireNonNull(byKey.get(key)).allow() == null)
                .forEach(key -> rules.append(NO_FIREWALL.replace("CARD", key)));
        byKey.forEach((key, card) -> rules.append(rules(key, card)));
        if (!rules.isEmpty()) {
            NetworkTools.nft((RULES + rules)
                    .replace("TABLE", table)
                    .replace("PREFIX", "df" + tag)
                    .replace("DHCP", DhcpServer.PORT_PREFIX));
        }
    }

    /** Under both names that its port can have, since it becomes a router's only at its next boot. */
    private String rules(String key, Card card) {
        NicView nic = card.nic();
        String port = "df" + tag + key;
        String rules = element("macs", port, NicSpec.checkedMac(nic.mac()))
                + (nic.ip() == null ? element("unmanaged", port, null) : element("ips", port, nic.ip()))
                + (nic.dhcp() == null ? "" : element("served", port, null));
        return card.allow() == null
                ? rules
                : rules
                        + FIREWALL.replace(
                                        "ALLOWED",
                                        card.allow().stream()
                                                .map(FirewallRule::parse)
                                                .map(PortFilter::accepting)
                                                .collect(Collectors.joining("\n")))
                                .replace("PORTS", "{ \"%s\", \"dr%s%s\" }".formatted(port, tag, key))
                                .replace("CARD", key);
    }

    private static String accepting(FirewallRule rule) {
        String source = rule.source() == null ? "" : "ip saddr " + rule.source() + " ";
        return rule.ports().isEmpty()
                ? source + "ip protocol " + rule.protocol() + " accept"
                : rule.ports().stream()
                        .map(ports -> source + rule.protocol() + " dport " + ports + " accept")
                        .collect(Collectors.joining("\n"));
    }

    private static String element(String set, String port, @Nullable String value) {
        return "add element bridge TABLE %s { \"%s\"%s }\n".formatted(set, port, value == null ? "" : " . " + value);
    }

    /** Once the agent has no guests. */
    void remove() throws IOException, InterruptedException {
        NetworkTools.removeTable("bridge " + table);
    }
}
