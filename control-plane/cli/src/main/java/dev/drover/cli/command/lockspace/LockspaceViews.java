package dev.drover.cli.command.lockspace;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.terminal.Table;
import dev.drover.protocol.Sizes;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Lockspaces and leases, for people. */
final class LockspaceViews {
    private LockspaceViews() {}

    static Table lockspaces(List<Document> lockspaces) {
        Table table = new Table().row("NAME", "JOINED", "FAILED", "LEASES", "IO-TIMEOUT", "TAKEOVER", "AREA", "DETAIL");
        for (Document lockspace : lockspaces) {
            table.row(
                    lockspace.text("name"),
                    count(lockspace, "joined"),
                    count(lockspace, "failed"),
                    lockspace.text("leases"),
                    lockspace.text("ioTimeoutSeconds") + "s",
                    lockspace.is("softwareFence") ? "software" : "watchdog",
                    area(lockspace),
                    staleMembers(lockspace));
        }
        return table;
    }

    static String lockspace(Document lockspace) {
        Document geometry = lockspace.object("geometry");
        long failing = 8 * lockspace.number("ioTimeoutSeconds");
        Table disk = new Table().row("ID", "NAME ON DISK", "GENERATION", "STATE");
        lockspace
                .list("disk", Document.class)
                .forEach(host ->
                        disk.row(host.text("hostId"), host.text("name"), host.text("generation"), host.text("state")));
        List<Document> members = lockspace.list("members", Document.class);
        return new Table()
                        .field("Name", lockspace.text("name"))
                        .field("Area", area(lockspace))
                        .field(
                                "Geometry",
                                "sectors of " + geometry.text("sectorBytes") + " bytes, areas of "
                                        + Sizes.format(geometry.number("areaBytes")) + ", " + geometry.text("mostHosts")
                                        + " hosts")
                        .field(
                                "I/O timeout",
                                lockspace.text("ioTimeoutSeconds") + "s: holders are stopped " + failing
                                        + "s after the last renewal, and the host is dead after "
                                        + (failing + lockspace.number("watchdogSeconds")) + "s")
                        .field(
                                "Takeover",
                                lockspace.is("softwareFence")
                                        ? "from any dead host, trusting its software fence"
                                        : "from a dead host that had a watchdog, or is declared off")
                        .field("Leases", lockspace.text("leases"))
                        .field("Scanned", lockspace.find("observedAt"))
                        .field("Stale", lockspace.find("staleReason"))
                + (members.isEmpty() ? "" : "\n" + members(members))
                + (lockspace.has("observedAt") ? "\n" + disk : "");
    }

    static Table members(List<Document> members) {
        Table table = new Table()
                .row("LOCKSPACE", "HOST", "ID", "STATE", "GENERATION", "WATCHDOG", "I/O", "LEASES", "REASON");
        for (Document member : members) {
            table.row(
                    member.text("lockspace"),
                    member.text("host"),
                    member.text("hostId"),
                    Cells.marked(member, "state"),
                    member.text("generation"),
                    member.is("watchdog") ? "yes" : "no",
                    member.has("ioMillis") ? String.format(Locale.ROOT, "%.1fms", member.real("ioMillis")) : null,
                    Integer.toString(member.list("holdings", Document.class).size()),
                    Cells.detail(member, member.find("reason")));
        }
        return table;
    }

    static Table leases(List<Document> leases) {
        Table table = new Table().row("NAME", "AREA", "HOLDERS");
        leases.forEach(lease -> table.row(lease.text("name"), area(lease), holders(lease)));
        return table;
    }

    static Table lease(Document lease) {
        return new Table()
                .field("Name", lease.text("name"))
                .field("Area", area(lease))
                .field("Users", Cells.names(lease, "users", "only operators", "only operators"))
                .field("Holders", requireNonNullElse(holders(lease), "none of Drover's"));
    }

    private static @Nullable String holders(Document lease) {
        return lease.list("holders", Document.class).stream()
                .map(holder -> holder.text("workload") + " on " + holder.text("host")
                        + (holder.is("shared") ? " (shared)" : " (version " + holder.text("version") + ")")
                        + (holder.has("staleReason") ? " (" + holder.text("staleReason") + ")" : ""))
                .reduce((some, next) -> some + ", " + next)
                .orElse(null);
    }

    private static @Nullable String staleMembers(Document lockspace) {
        List<String> reasons = lockspace.list("members", Document.class).stream()
                .filter(member -> member.has("staleReason"))
                .map(member -> member.text("staleReason"))
                .toList();
        return reasons.size() > 1
                ? reasons.size() + " members are not answering, so this may be out of date"
                : reasons.isEmpty() ? lockspace.find("staleReason") : reasons.get(0);
    }

    private static String count(Document lockspace, String state) {
        return Long.toString(lockspace.list("members", Document.class).stream()
                .filter(member -> member.text("state").equals(state))
                .count());
    }

    private static String area(Document of) {
        return of.text("path") + ":" + of.text("offsetBytes");
    }
}
