package dev.drover.agent.vm;

import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.api.Ipv4;
import dev.drover.protocol.api.NicView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Lets a guest's card send only from its own MAC and IPv4 address. The rules are in an nftables table of this agent's own. */
final class PortFilter {
    /** A port whose elements are missing sends nothing. A guest may ask for an address and probe for one, but not hand any out. */
    private static final String RULES = """
            table bridge TABLE {
              set macs { type ifname . ether_addr; }
              set ips { type ifname . ipv4_addr; }
              chain guests { type filter hook prerouting priority -300; }
            }
            flush chain bridge TABLE guests
            table bridge TABLE {
              chain guests {
                iifname != "PREFIX*" accept
                iifname . ether saddr != @macs drop
                meta protocol != { ip, arp } drop
                ether type vlan drop
                iifname . arp saddr ether != @macs drop
                iifname . arp saddr ip @ips accept
                arp saddr ip 0.0.0.0 accept
                udp sport 67 drop
                iifname . ip saddr @ips accept
                ip saddr 0.0.0.0 udp dport 67 accept
                drop
              }
            }
            """;

    private static final Duration DEADLINE = Duration.ofSeconds(30);

    private final String table;
    private final String tag;

    PortFilter(String agentTag) {
        table = "drover_" + agentTag;
        tag = agentTag.substring(0, 5);
    }

    /** It names the address, which only one card of the cluster has. A router's differs, and so meets no rule. */
    String port(NicView nic) {
        return (nic.router() == null ? "df" : "dr")
                + tag
                + HexFormat.of().toHexDigits((int) Ipv4.parse("The address", nic.ip()));
    }

    /** Before the ports exist. Safe to repeat. */
    void allow(List<NicView> nics) throws IOException, InterruptedException {
        StringBuilder elements = new StringBuilder();
        for (NicView nic : nics) {
            if (nic.router() == null) {
                long ip = Ipv4.parse("The address", nic.ip());
                elements.append(
                        "add element bridge %s macs { \"%s\" . %s }\n".formatted(table, port(nic), Ipv4.mac(ip)));
                elements.append(
                        "add element bridge %s ips { \"%s\" . %s }\n".formatted(table, port(nic), Ipv4.format(ip)));
            }
        }
        if (!elements.isEmpty()) {
            Programs.Result result = nft(RULES.replace("TABLE", table).replace("PREFIX", "df" + tag) + elements);
            if (result.exitCode() != 0) {
                throw new HostFault(
                        "it cannot filter guests' ports",
                        "its ports cannot be filtered, which takes root and the package nftables: " + result.output());
            }
        }
    }

    /** Once the agent has no guests. */
    void remove() throws IOException, InterruptedException {
        nft("delete table bridge " + table);
    }

    private static Programs.Result nft(String rules) throws IOException, InterruptedException {
        Optional<Path> program = Programs.find("nft");
        return program.isEmpty()
                ? new Programs.Result(127, "nft is not installed")
                : Programs.run(List.of(program.get().toString(), rules), DEADLINE);
    }
}
