package dev.drover.agent.vm;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Lets a guest's card send only from its own MAC and IPv4 address. The rules are in an nftables table of this agent's own. */
final class PortFilter {
    /** A port whose elements are missing sends nothing. A guest may ask for an address and probe for one, but not hand any out. RARP is how QEMU announces a guest that has migrated. */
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
                ether type 0x8035 accept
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

    static boolean canFilter() {
        return Account.current().isRoot() && Programs.find("nft").isPresent();
    }

    /** Before these ports exist. It also puts back the rules of those that do, which a firewall may have flushed. */
    void allow(List<NicView> nics) throws IOException, InterruptedException {
        String prefix = "df" + tag;
        StringBuilder elements = new StringBuilder();
        for (String port : Stream.concat(nics.stream().map(this::port), Bridges.interfaces().stream())
                .filter(name -> name.matches(prefix + "\\p{XDigit}{8}"))
                .toList()) {
            long ip = HexFormat.fromHexDigitsToLong(port.substring(prefix.length()));
            elements.append("add element bridge %s macs { \"%s\" . %s }\n".formatted(table, port, Ipv4.mac(ip)));
            elements.append("add element bridge %s ips { \"%s\" . %s }\n".formatted(table, port, Ipv4.format(ip)));
        }
        if (!elements.isEmpty()) {
            Programs.Result result = nft(RULES.replace("TABLE", table).replace("PREFIX", prefix) + elements);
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
        if (program.isEmpty()) {
            return new Programs.Result(127, "nft is not installed");
        }
        // By lines, since one argument holds only 128 KiB. nft joins them with blanks.
        return Programs.run(
                Stream.concat(Stream.of(program.get().toString()), rules.lines().map(line -> line + "\n"))
                        .toList(),
                DEADLINE);
    }
}
