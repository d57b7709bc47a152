package dev.drover.agent.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.network.GuestNetworks;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Describes one VM's disks, CDs and cards to libvirt. Of a user's text only a bridge's name goes in, escaped. */
record DeviceXml(String id, Blueprint vm, Datastore store, Disks disks, GuestNetworks networks) {
    private static final String DISK = """
            <disk type='file' device='disk'>
              <driver name='qemu' type='qcow2' error_policy='enospace'%s/>
              <source file='%s'/>
              %s
              <target dev='%s' bus='%s'/>%s
            </disk>
            """;

    /** The empty element ends the chain, so QEMU never opens a host file that an image names as its own backing. */
    private static final String BACKING =
            "<backingStore type='file'><format type='%s'/><source file='%s'/><backingStore/></backingStore>";

    private static final String CD =
            "<disk type='file' device='cdrom'><driver name='qemu' type='raw'/>%s<target dev='%s' bus='%s'/><readonly/>%s</disk>";

    /** With no boot ROM, a card is the same on every host. */
    private static final String NIC =
            "<interface type='bridge'><mac address='%s'/><source bridge='%s'/><target dev='%s'/><model type='%s'/><rom enabled='no'/></interface>";

    private static final String ADDRESS = "<address type='drive' controller='%s' bus='0' target='%s' unit='%s'/>";
    private static final int SATA_PORTS = 6;

    /** The user's drives come first, and then those of the seeds. */
    private static final int CD_PLACES = 4;

    String all(List<Path> seeds) throws IOException {
        StringBuilder xml = new StringBuilder();
        for (Disk disk : Disk.plan(vm)) {
            xml.append(disk(disk));
        }
        for (int drive = 0; drive < vm.spec().drives().size(); drive++) {
            xml.append(drive(drive));
        }
        for (int index = 0; index < seeds.size(); index++) {
            xml.append(cd(VmSpec.MOST_CDROMS + index, seeds.get(index), ""));
        }
        vm.nics().forEach(nic -> xml.append(card(nic)));
        return xml
                + (bus().equals("scsi") || cdBus().equals("scsi")
                        ? "<controller type='scsi' index='0' model='virtio-scsi'/>"
                        : "");
    }

    String target(Disk disk) {
        return (bus().equals("virtio") ? "vd" : "sd") + (char) ('a' + disk.index());
    }

    String disk(Disk disk) throws IOException {
        Disk.Image image = disk.backing();
        boolean legacy = vm.spec().hardware() == null;
        // Dirty pages would outlive a fenced QEMU, and could land after a takeover.
        String driver = (vm.spec().leaseUses().isEmpty() || disk.readOnly() ? "" : " cache='none'")
                + (legacy ? "" : " discard='unmap'");
        String more = (disk.readOnly() ? "<readonly/>" : "")
                + (legacy && disk.volume() == null ? "" : "<serial>" + disk.serial() + "</serial>")
                + (legacy || disk.index() > 0 ? "" : "<boot order='" + (bootsFromCd() ? CD_PLACES : 1) + "'/>")
                + address(bus(), bus().equals("sata") && disk.index() >= 2 ? disk.index() + CD_PLACES : disk.index());
        return DISK.formatted(
                driver,
                escape(disks.file(store, id, disk)),
                image == null
                        ? "<backingStore/>"
                        : BACKING.formatted(
                                image.format(), escape(disks.accounts().image(store, id, image.sha256()))),
                target(disk),
                bus(),
                more);
    }

    String drive(int number) {
        String name = vm.spec().drives().get(number).image();
        return cd(
                number,
                name == null
                        ? null
                        : disks.accounts()
                                .image(store, id, Disk.Image.of(vm.image(name)).sha256()),
                vm.spec().hardware() == null ? "" : "<boot order='" + (2 + number) + "'/>");
    }

    String card(NicView nic) {
        return NIC.formatted(escape(nic.mac()), escape(nic.bridge()), networks.port(nic), escape(nic.model()));
    }

    private String cd(int place, @Nullable Path file, String more) {
        String bus = cdBus();
        return CD.formatted(
                file == null ? "" : "<source file='" + escape(file) + "'/>",
                bus.equals("ide") ? "hd" + (char) ('a' + place) : "sd" + (char) ('a' + VmSpec.MOST_DISKS + place),
                bus,
                more + address(bus, place + (bus.equals("sata") ? 2 : VmSpec.MOST_DISKS)));
    }

    private static String address(String bus, int place) {
        return switch (bus) {
            case "sata" -> ADDRESS.formatted(place / SATA_PORTS, 0, place % SATA_PORTS);
            // UEFI looks at only the first eight units of a target.
            case "scsi" -> ADDRESS.formatted(0, place, 0);
            default -> "";
        };
    }

    private String bus() {
        return requireNonNullElse(hardware().diskBus(), "virtio");
    }

    /** q35 has no IDE. Cloud kernels lack SATA, and Windows lacks virtio. */
    private String cdBus() {
        return !hardware().isQ35() ? "ide" : hardware().isSata() || hardware().isWindows() ? "sata" : "scsi";
    }

    private boolean bootsFromCd() {
        return "cdrom".equals(hardware().boot());
    }

    private HardwareSpec hardware() {
        return requireNonNullElse(vm.spec().hardware(), HardwareSpec.UNSTATED).checked();
    }

    /** Leaves only plain ASCII, which also reaches libvirt unchanged in any locale. */
    static String escape(Object text) {
        return text.toString()
                .codePoints()
                .mapToObj(c -> c < ' ' || c > '~' || "<>&'\"".indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c))
                .collect(Collectors.joining());
    }
}
