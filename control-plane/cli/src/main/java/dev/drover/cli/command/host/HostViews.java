package dev.drover.cli.command.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Hosts as tables for people. */
final class HostViews {
    private HostViews() {}

    static Table hosts(List<Document> hosts) {
        Table table = new Table()
                .row(
                        "NAME",
                        "STATE",
                        "CPUS",
                        "MEMORY",
                        "CORES",
                        "THREADS",
                        "OWNER-LOAD",
                        "VMS",
                        "POLICY",
                        "LABELS",
                        "LINK",
                        "RECONNECTS",
                        "SEEN",
                        "DETAIL");
        for (Document host : hosts) {
            Document used = host.object("allocated");
            Document all = host.object("capacity");
            table.row(
                    host.text("name"),
                    state(host, ","),
                    used.text("cpus") + "/" + all.text("cpus"),
                    Cells.size(used, "memoryBytes") + "/" + Cells.size(all, "memoryBytes"),
                    host.object("processors").find("cores"),
                    host.object("processors").find("threads"),
                    Cells.load(host, "ownerLoadOneMinute"),
                    requireNonNullElse(host.find("accelerator"), "no"),
                    host.find("policy"),
                    labels(host, ","),
                    link(host),
                    host.find("reconnects"),
                    Cells.age(host, "observedAt"),
                    host.find("reason"));
        }
        return table;
    }

    static Table host(Document host) {
        Table table = new Table()
                .field("Name", host.text("name"))
                .field(
                        "State",
                        state(host, ", ") + (host.is("ownerPresent") ? " (its policy keeps it from taking work)" : ""))
                .field("Reason", host.find("reason"))
                .field("Note", host.find("note"))
                .field("Labels", labels(host, ", "))
                .field("Policy", host.find("policy"))
                .field("Processors", processors(host.object("processors")))
                .field("Capacity", host.object("capacity").resources().describe())
                .field("Allocated", host.object("allocated").resources().describe())
                .field("Total load", Cells.load(host, "totalLoad"))
                .field("Drover's load", Cells.load(host, "droverLoad"))
                .field(
                        "Owner load",
                        host.has("ownerLoad")
                                ? Cells.load(host, "ownerLoad") + " now, " + Cells.load(host, "ownerLoadOneMinute")
                                        + " over a minute"
                                : null)
                .field("Keyboard idle", Cells.seconds(host, "keyboardIdleSeconds"))
                .field(
                        "Runs VMs",
                        host.is("runsVms") ? "yes, with " + host.text("accelerator") : "no. " + host.text("whyNoVms"));
        if (host.is("runsVms") && host.has("vmSupport")) {
            vmSupport(host.object("vmSupport"), table);
        }
        table.field("Sleeps after", Cells.seconds(host.object("power"), "sleepAfterSeconds"))
                .field("Wake-on-LAN", host.object("power").object("wakeOnLan").find("mac"))
                .field("Runs containers", host.object("jobSupport").is("containers") ? "yes" : "no")
                .field("GPU capability", host.object("jobSupport").find("gpuCapability"))
                .field("Tracking", host.find("tracking"));
        host.list("setAside", String.class).forEach(work -> table.field("Set aside", work));
        host.list("notEnforced", String.class).forEach(limit -> table.field("Not enforced", limit));
        return table.field("Agent", host.find("agentVersion"))
                .field("Link round trip", link(host))
                .field("Reconnects", host.find("reconnects"))
                .field("Observed", host.find("observedAt"));
    }

    private static @Nullable String link(Document host) {
        return host.has("linkRttMillis")
                ? new BigDecimal(host.text("linkRttMillis")).setScale(1, RoundingMode.HALF_UP) + "ms"
                        + (host.is("slowLink") ? ",slow" : "")
                : null;
    }

    /** Names the policy too, since a label can change it. */
    static String labelled(Document host) {
        String labels = labels(host, ", ");
        return Text.harmless(
                        "Host " + host.text("name") + " has " + (labels == null ? "no labels" : "the labels " + labels)
                                + "; its policy is " + host.text("policy"))
                + "\n";
    }

    private static String state(Document host, String separator) {
        return host.text("state")
                + (host.is("draining") ? separator + "draining" : "")
                + (host.list("failing", String.class).isEmpty() && !host.has("hypervisorFault")
                        ? ""
                        : separator + "failing")
                + (host.is("ownerPresent") ? separator + "owner" : "");
    }

    private static @Nullable String labels(Document host, String separator) {
        StringJoiner text = new StringJoiner(separator);
        host.object("labels").fields().forEach((key, value) -> text.add(key + "=" + value));
        return text.length() == 0 ? null : text.toString();
    }

    private static @Nullable String processors(Document processors) {
        long cores = processors.number("cores");
        long threads = processors.number("threads");
        return cores == 0
                ? null
                : cores + (cores == 1 ? " core, " : " cores, ") + threads + (threads == 1 ? " thread" : " threads");
    }

    private static void vmSupport(Document vms, Table table) {
        table.field("Lean start", vms.is("leanStart") ? "on" : "off")
                .field(
                        "CPU overcommit",
                        BigDecimal.valueOf(vms.real("cpuOvercommit"))
                                .stripTrailingZeros()
                                .toPlainString())
                .field("Bridges", Cells.joined(vms.list("bridges", String.class), ", "))
                .field(
                        "Datastores",
                        Cells.joined(vms.object("datastores").fields().keySet(), ", "));
    }
}
