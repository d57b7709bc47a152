package dev.drover.agent.network;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Programs;
import dev.drover.agent.work.StateFiles;
import dev.drover.protocol.Abilities;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps what this host's guests need of the network in step with their cards, which it has on disk for the next agent. */
public final class GuestNetworks {
    private static final Logger LOG = LoggerFactory.getLogger(GuestNetworks.class);
    private static final int VERSION = 1;

    private record Stored(int version, List<Card> cards) {}

    private final PortFilter filter;
    private final boolean filters;
    private final Function<String, Path> files;
    private final Map<String, List<Card>> cards = new TreeMap<>();
    private final Map<String, NicView> leaving = new TreeMap<>();

    /**
     * @param filters without this it only names ports
     * @param files where each VM's cards are kept
     */
    public GuestNetworks(String agentTag, boolean filters, Function<String, Path> files, List<String> vms)
            throws IOException {
        this.filter = new PortFilter(agentTag);
        this.filters = filters;
        this.files = files;
        for (String vm : vms) {
            StateFiles.read(files.apply(vm), VERSION, Stored.class).ifPresent(stored -> cards.put(vm, stored.cards()));
        }
    }

    public static boolean canFilter() {
        return Account.current().isRoot() && Programs.find("nft").isPresent();
    }

    /** In the words of {@link Abilities}. */
    public Stream<String> abilities() {
        return filters
                        && Stream.of("ip", "dnsmasq")
                                .allMatch(program -> Programs.find(program).isPresent())
                ? Stream.concat(
                        Stream.of(Abilities.NETWORKS),
                        Interfaces.uplinks().stream().map(Abilities::uplink))
                : Stream.empty();
    }

    public String port(NicView nic) {
        return filter.port(nic);
    }

    /** Before a port is added, and after one is gone. With no cards, the VM leaves nothing behind. */
    public synchronized void connect(String vm, List<Card> wanted) throws IOException, InterruptedException {
        List<Card> had = cards.getOrDefault(vm, List.of());
        if (!filters || (had.isEmpty() && wanted.isEmpty())) {
            return;
        }
        had.forEach(card -> leaving.put(listedAs(card.nic()), card.nic()));
        wanted.forEach(card -> leaving.remove(listedAs(card.nic())));
        leave();
        if (wanted.isEmpty()) {
            cards.remove(vm);
            filter.apply(all(), had);
            Files.deleteIfExists(files.apply(vm));
        } else {
            StateFiles.write(files.apply(vm), new Stored(VERSION, wanted));
            cards.put(vm, wanted);
            filter.apply(all(), had);
            join(wanted);
        }
    }

    /** Nothing announces that a site's firewall has flushed the rules, or that a DHCP server has died. */
    public synchronized void renew() throws IOException, InterruptedException {
        leave();
        filter.apply(all(), List.of());
        join(all());
    }

    /** Once the agent has no guests. */
    public synchronized void remove() throws IOException, InterruptedException {
        filter.remove();
    }

    /** What fails is tried again at the next renewal. */
    private void leave() throws InterruptedException {
        for (Map.Entry<String, NicView> port : Map.copyOf(leaving).entrySet()) {
            try {
                NetworkServices.leave(port.getKey(), port.getValue());
                leaving.remove(port.getKey());
            } catch (IOException e) {
                LOG.warn("Cannot yet take the port {} off its network: {}", port.getKey(), Failures.describe(e));
            }
        }
    }

    private void join(List<Card> some) throws IOException, InterruptedException {
        Map<String, Map<String, NicView>> byNetwork = new TreeMap<>();
        some.forEach(card -> byNetwork
                .computeIfAbsent(card.nic().network(), name -> new TreeMap<>())
                .put(listedAs(card.nic()), card.nic()));
        for (Map<String, NicView> ports : byNetwork.values()) {
            NetworkServices.join(ports);
        }
    }

    private String listedAs(NicView nic) {
        return filter.port(nic.asRouter(false));
    }

    private List<Card> all() {
        return cards.values().stream().flatMap(List::stream).toList();
    }
}
