package dev.drover.server.doctor;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Finding;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.host.HostView;
import dev.drover.protocol.api.storage.DatastoreView;
import dev.drover.server.host.Host;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges hosts by what the servers last heard of them, so it waits for none. */
public final class HostChecks {
    private HostChecks() {}

    public static List<Finding> of(HostView host) {
        List<Finding> findings = new ArrayList<>(List.of(link(host)));
        if (host.clockSkewMillis() != null && host.state() == HostState.UP) {
            findings.add(Finding.ofClock(host.name(), Duration.ofMillis(host.clockSkewMillis()), "the server's"));
        }
        findings.add(Finding.ofCgroups(host.name(), host.tracking(), host.notEnforced()));
        findings.add(libvirt(host));
        if (!host.failing().isEmpty()) {
            findings.add(new Finding.Check(host.name(), "launches")
                    .fault(
                            "It is " + host.reason() + ".",
                            "Mend that, and run drover host resume " + host.name() + "."));
        }
        return findings;
    }

    /** What a host's view leaves out, since anyone may read that. */
    public static List<Finding> ofStates(List<Host> hosts) {
        return Stream.concat(
                        hosts.stream()
                                .filter(host -> !host.service().isRemoved())
                                .flatMap(host -> Stream.concat(
                                        host.facts().findings().stream(), lacksForOneUser(host).stream())),
                        SilentHostChecks.of(hosts).stream())
                .toList();
    }

    private static Optional<Finding> lacksForOneUser(Host host) {
        return host.health().owners().size() != 1
                ? Optional.empty()
                : Optional.of(new Finding.Check(host.name(), "launches")
                        .warning(
                                "It is " + host.health().reason() + ".",
                                "The events of that user's jobs say what is missing. Mend that, and run drover host resume "
                                        + host.name() + "."));
    }

    private static Finding libvirt(HostView host) {
        return host.hypervisorFault() == null
                ? Finding.ofLibvirt(host.name(), host.accelerator(), host.whyNoVms())
                : new Finding.Check(host.name(), "libvirt")
                        .fault(
                                "It takes no VMs, and those on it cannot be seen, as " + host.hypervisorFault() + ".",
                                requireNonNullElse(
                                        host.whyNoVms(),
                                        "If libvirtd stays hung, kill it and let it start again; its guests run on."));
    }

    private static Finding link(HostView host) {
        Finding.Check link = new Finding.Check(host.name(), "link");
        if (host.state() == HostState.ASLEEP) {
            return link.ok("It is asleep.");
        } else if (host.state() != HostState.UP) {
            return link.fault(
                    "It is " + host.state() + ", and was last heard at " + host.observedAt() + ": " + host.reason()
                            + ".",
                    "On the host, run drover doctor --data-dir with its agent's directory.");
        }
        String found = "It is up"
                + (host.linkRttMillis() == null
                        ? ""
                        : ", with a round trip of " + Math.round(host.linkRttMillis()) + " ms")
                + ", after " + host.reconnects() + " reconnects.";
        return host.slowLink() ? link.warning(found, "Look at its network, and at its load.") : link.ok(found);
    }

    /** Hosts that mean different directories by one name cannot take each other's VMs. */
    public static List<Finding> of(List<DatastoreView> datastores) {
        return datastores.stream()
                .collect(Collectors.groupingBy(DatastoreView::name, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .filter(namesakes -> namesakes.size() > 1)
                .map(namesakes -> new Finding.Check("cluster", "datastore")
                        .fault(
                                "'" + namesakes.get(0).name() + "' is not one directory on "
                                        + namesakes.stream()
                                                .map(datastore ->
                                                        datastore.hosts().get(0))
                                                .collect(Collectors.joining(" and "))
                                        + ".",
                                "Mount the same one on each, and restart their agents; see drover datastore list."))
                .toList();
    }
}
