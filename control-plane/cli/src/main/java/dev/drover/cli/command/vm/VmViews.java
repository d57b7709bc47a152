package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Views;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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
                    .map(nic -> nic.text(nic.has("ip") ? "ip" : "mac"))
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
        Document hardware = spec.object("hardware");
        table.field(
                "Machine",
                Cells.joined(
                        Stream.of(
                                        hardware.find("machine"),
                                        hardware.find("cpuModel"),
                                        hardware.find("firmware"),
                                        hardware.is("secureBoot") ? "Secure Boot" : null,
                                        hardware.is("tpm") ? "TPM" : null,
                                        hardware.has("diskBus") ? hardware.text("diskBus") + " disks" : null,
                                        hardware.text("os").equals("windows") ? "for Windows" : null,
                                        hardware.text("boot").equals("cdrom") ? "boots from its CD" : null)
                                .filter(Objects::nonNull)
                                .toList(),
                        ", "));
        numbered(vm).forEach(disk -> table.field("Disk " + disk.text("number"), disk(disk)));
        spec.list("cdroms", Document.class).forEach(drive -> table.field("CD", drive.find("image")));
        List<Document> nics = vm.list("nics", Document.class);
        List<Document> cards = spec.list("nics", Document.class);
        for (int i = 0; i < nics.size(); i++) {
            Document nic = nics.get(i);
            List<String> firewalls = i < cards.size() ? cards.get(i).list("firewalls", String.class) : List.of();
            table.field(
                    "Address",
                    (nic.has("ip") ? nic.text("ip") + "/" + nic.text("prefixLength") : "its own") + " on "
                            + nic.text("network") + " (" + nic.text("mac") + ", " + nic.text("model") + ")"
                            + (firewalls.isEmpty() ? "" : ", behind " + String.join(" and ", firewalls)));
        }
        table.field("Protected", spec.is("protect") ? "yes" : null);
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

    /** Its disks, each with its number. */
    static List<Document> numbered(Document vm) {
        List<Document> disks = vm.object("spec").list("disks", Document.class);
        return IntStream.range(0, disks.size())
                .mapToObj(place -> Document.empty().with("number", place).with(disks.get(place)))
                .toList();
    }

    static Table disks(List<Document> disks) {
        Table table = new Table().row("NUMBER", "DISK");
        disks.forEach(disk -> table.row(disk.text("number"), disk(disk)));
        return table;
    }

    private static String disk(Document disk) {
        String source = disk.has("volume")
                ? "volume " + disk.text("volume")
                : disk.has("image")
                        ? (disk.is("fullClone") ? "full clone of " : "clone of ") + disk.text("image")
                        : disk.is("swap") ? "swap" : "blank";
        return source
                + (disk.has("sizeBytes") ? ", " + Cells.size(disk, "sizeBytes") : "")
                + (disk.is("readOnly") ? ", read-only" : "");
    }
}
