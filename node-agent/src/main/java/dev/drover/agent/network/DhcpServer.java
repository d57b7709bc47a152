package dev.drover.agent.network;

import dev.drover.agent.work.Libc;
import dev.drover.agent.work.PidFile;
import dev.drover.protocol.Json;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The dnsmasq that answers one network's guests on this host, and nobody else. It outlives the agent, and its leases never end.
 * Under NAT it is their name server too.
 *
 * @param directory holds its pid, and a file for each guest's port
 */
record DhcpServer(NicView network, Path directory) {
    static final String PORT_PREFIX = "dd";

    /**
     * The host need have no address on the bridge, so the server gets a network namespace, and a port like a guest's. Both end
     * with it. The port's MAC is the highest and its MTU the bridge's, so that the bridge changes neither of its own.
     */
    private static final String ON_OWN_PORT = """
            ip link add dhcp type veth peer name "$1" address fe:ff:ff:ff:ff:ff mtu "$2" netns "$3" &&
            ip address add 169.254.67.67/16 dev dhcp && ip link set dhcp up && ip route add default dev dhcp &&
            nsenter --net="/proc/$3/ns/net" ip link set "$1" addrgenmode none master "$4" up &&
            shift 4 && exec "$@"
            """;

    Path guests() {
        return directory.resolve("guests");
    }

    /** Starts it if it does not run, and otherwise has it read its guests again if they have changed. */
    void serve(boolean changed) throws IOException, InterruptedException {
        Optional<Long> running = process().pid();
        if (running.isEmpty()) {
            start();
        } else if (changed) {
            Libc.C.kill(running.get().intValue(), Libc.SIGHUP);
        }
    }

    private void start() throws IOException, InterruptedException {
        String subnet = OwnBridge.subnet(network).replaceFirst("/.*", "");
        List<String> command = new ArrayList<>(List.of(
                "dnsmasq",
                "--conf-file=/dev/null",
                "--pid-file=" + directory.resolve("pid"),
                "--no-hosts",
                "--bind-interfaces",
                "--except-interface=lo",
                "--leasefile-ro",
                "--no-ping",
                "--quiet-dhcp",
                "--dhcp-authoritative",
                "--dhcp-ignore-clid",
                "--dhcp-ignore=tag:!known",
                "--dhcp-lease-max=65536",
                "--dhcp-hostsfile=" + guests(),
                "--dhcp-range=%s,static,%s,infinite".formatted(subnet, Ipv4.format(Ipv4.mask(network.prefixLength()))),
                option("router", Stream.ofNullable(network.gateway())),
                option("dns-server", network.dns().stream())));
        if (network.nat() != null) {
            command.add("--interface=" + network.bridge());
        } else {
            String mtu = Json.MAPPER
                    .readTree(NetworkTools.ip("-json link show dev " + network.bridge()))
                    .path(0)
                    .path("mtu")
                    .asText();
            command.addAll(List.of("--interface=dhcp", "--port=0", "--shared-network=dhcp," + subnet));
            command.addAll(
                    0,
                    List.of(
                            "unshare",
                            "--net",
                            "sh",
                            "-c",
                            ON_OWN_PORT,
                            "sh",
                            PORT_PREFIX + UUID.randomUUID().toString().substring(26),
                            mtu,
                            Long.toString(ProcessHandle.current().pid()),
                            network.bridge()));
        }
        NetworkTools.run(command);
    }

    /** With no address, it is not offered. */
    private static String option(String name, Stream<String> addresses) {
        return "--dhcp-option=option:" + name
                + addresses
                        .map(address -> "," + Ipv4.format(Ipv4.parse(name, address)))
                        .collect(Collectors.joining());
    }

    void stop() throws InterruptedException {
        process().stop();
    }

    private PidFile process() {
        return new PidFile(directory.resolve("pid"), directory + "/");
    }
}
