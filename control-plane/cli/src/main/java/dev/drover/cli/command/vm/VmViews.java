package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Views;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import java.util.List;

/** VMs and their snapshots as tables for people. */
final class VmViews {
    private VmViews() {}

    static Table vms(List<Document> vms) {
        Table table = new Table()
                .row(
                        "ID",
                        "NAME",
                        "STATE",
                        "HOST",
                        "CPUS",
                        "MEMORY",
                        "DATASTORE",
                        "ADDRESS",
                        "SNAPSHOTS",
                        "AGE",
                        "DETAIL");
        for (Document vm : vms) {
            Document spec = vm.object("spec");
            List<String> addresses = vm.list("nics", Document.class).stream()
                    .map(nic -> nic.text("ip"))
                    .toList();
            table.row(
                    vm.text("id"),
                    spec.has("name") ? Text.shortened(spec.text("name"), Views.NAME_WIDTH) : null,
                    Cells.marked(vm, "state"),
                    vm.find("host"),
                    spec.find("cpus"),
                    Cells.size(spec, "memoryBytes"),
                    spec.find("datastore"),
                    Cells.joined(addresses, ","),
                    Integer.toString(vm.list("snapshots", Document.class).size()),
                    Cells.age(vm, "createdAt"),
                    Views.detail(vm));
        }
        return table;
    }

    static Table vm(Document vm) {
        Document spec = vm.object("spec");
        Table table = Views.workload(vm).field("vCPUs", spec.find("vcpus")).field("Datastore", spec.find("datastore"));
        List<Document> disks = spec.list("disks", Document.class);
        for (int i = 0; i < disks.size(); i++) {
            table.field("Disk " + i, disk(disks.get(i)));
        }
        for (Document nic : vm.list("nics", Document.class)) {
            table.field(
                    "Address",
                    nic.text("ip") + "/" + nic.text("prefixLength") + " on " + nic.text("network") + " ("
                            + nic.text("mac") + ", " + nic.text("model") + ")");
        }
        table.field("Host name", spec.object("cloudInit").find("hostname"))
                .field("Context", Cells.joined(spec.object("context").fields().keySet(), " "))
                .field(
                        "Attributes",
                        Cells.joined(spec.object("attributes").fields().keySet(), " "))
                .field("Requirements", spec.find("requirements"))
                .field("Rank", spec.find("rank"))
                .field("Placement", spec.find("placement"))
                .field("Anti-affinity", spec.find("antiAffinity"))
                .field("Restart", spec.find("restart"));
        for (Document snapshot : vm.list("snapshots", Document.class)) {
            table.field("Snapshot", snapshot.text("name") + ", taken " + snapshot.text("takenAt"));
        }
        return table.field("Operation", vm.has("operation") ? Views.operation(vm) : null)
                .field("Created", vm.find("createdAt"))
                .field("Started", vm.find("startedAt"));
    }

    static Table snapshots(List<Document> snapshots) {
        Table table = new Table().row("NAME", "TAKEN", "AGE");
        snapshots.forEach(
                snapshot -> table.row(snapshot.text("name"), snapshot.text("takenAt"), Cells.age(snapshot, "takenAt")));
        return table;
    }

    private static String disk(Document disk) {
        String source = disk.has("image")
                ? (disk.is("fullClone") ? "full clone of " : "clone of ") + disk.text("image")
                : disk.is("swap") ? "swap" : "blank";
        return source
                + (disk.has("sizeBytes") ? ", " + Cells.size(disk, "sizeBytes") : "")
                + (disk.is("readOnly") ? ", read-only" : "");
    }
}
