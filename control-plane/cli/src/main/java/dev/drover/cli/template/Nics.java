package dev.drover.cli.template;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.syntax.Values;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.NicSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads {@code NIC} and {@code NIC_DEFAULT}. */
final class Nics {
    private final Warnings warnings;

    Nics(Warnings warnings) {
        this.warnings = warnings;
    }

    List<Document> read(List<Attribute> vectors, @Nullable Attribute defaults) {
        return vectors.stream()
                .filter(vector -> !vector.isEmpty())
                .map(vector -> nic(vector, defaults == null ? List.of() : defaults.vector()))
                .toList();
    }

    /** For cards that options replace: one that has only their firewalls, if they have any. */
    List<Document> onlyFirewalls(List<Attribute> written) {
        List<String> names = written.stream()
                .filter(vector -> vector.name().matches("NIC(_DEFAULT)?") && vector.items() != null)
                .flatMap(vector -> vector.vector().stream())
                .filter(item -> item.name().equals("SECURITY_GROUPS") && !item.isEmpty())
                .flatMap(groups -> requireNonNullElse(firewalls(groups), List.<String>of()).stream())
                .distinct()
                .toList();
        return names.isEmpty() ? List.of() : List.of(Document.empty().with("firewalls", names));
    }

    private Document nic(Attribute vector, List<Attribute> defaults) {
        List<Attribute> all = new ArrayList<>(vector.vector());
        Set<String> own = all.stream()
                .filter(item -> !item.isEmpty())
                .map(Attribute::name)
                .collect(Collectors.toSet());
        defaults.stream().filter(item -> !own.contains(item.name())).forEach(all::add);
        Section items = new Section(all, warnings);
        Attribute network = items.take("NETWORK", "NETWORK_ID");
        Attribute ip = items.take("IP");
        Attribute model = items.take("MODEL");
        Attribute mac = items.take("MAC");
        Attribute groups = items.take("SECURITY_GROUPS");
        if (network == null) {
            throw vector.refused("names no NETWORK.", "Give one from 'drover network list'.");
        } else if (model != null && !model.is(String.join("|", NicSpec.MODELS))) {
            throw model.refused("is " + model.quoted() + ".", "Choose from virtio, e1000, e1000e and rtl8139.");
        } else if (network.name().equals("NETWORK_ID")) {
            warnings.add(network, "is read as the network named " + network.quoted() + ", since networks have no ids.");
        }
        items.takeRest().stream().filter(item -> !item.isEmpty()).forEach(this::judge);
        return Document.empty()
                .with("network", network.checked(text -> Checks.displayName("It", text)))
                .with("mac", mac == null ? null : mac.checked(NicSpec::checkedMac))
                .with("firewalls", groups == null ? null : firewalls(groups))
                .with("ip", ip == null ? null : ip.checked(Values::address))
                .with("model", model == null ? null : model.text().toLowerCase(Locale.ROOT));
    }

    /** Group 0 is OpenNebula's default, which allows everything. */
    private @Nullable List<String> firewalls(Attribute groups) {
        List<String> names = groups.checked(text -> Values.names(text).stream()
                .filter(name -> !name.equals("0"))
                .map(name -> Checks.displayName("It", name))
                .toList());
        if (!names.isEmpty()) {
            warnings.add(
                    groups,
                    "is read as the firewalls named " + Checks.shortened(String.join(" and ", names))
                            + ", and nothing else is let in.");
        }
        return names.isEmpty() ? null : names;
    }

    private void judge(Attribute item) {
        String name = item.name();
        if (name.equals("FILTER") || name.matches("(WHITE|BLACK)_PORTS_\\w+|ICMP")) {
            throw item.refused(
                    "filters traffic in a way that Drover does not.",
                    "Remove it, and name a firewall in SECURITY_GROUPS.");
        } else if (name.matches("(IN|OUT)BOUND_\\w+")) {
            throw item.refused("is a limit on traffic, which Drover does not enforce.", "Remove it to run without.");
        } else if (name.matches("BRIDGE|VLAN_ID|PHYDEV|GATEWAY6?|DNS|NETWORK_(MASK|ADDRESS)|IP6\\w*|SCRIPT|PARENT")
                || (name.equals("METHOD") && !item.is("static"))) {
            throw item.refused(
                    "cannot be set for one card.",
                    "Remove it. A network gives its cards their bridge, IPv4 address, gateway and name servers.");
        }
        warnings.ignored(
                item,
                name.matches("NETWORK_(UNAME|UID)")
                        ? "a network is found by its name alone"
                        : "Drover has no such setting for a card");
    }
}
