package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.host.Account;
import dev.drover.protocol.agent.Blueprint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** Names this agent's domains and describes them to libvirt. Of a user's text only a bridge's name goes in, escaped. */
final class DomainXml {
    /** Nobody sees the video card, but some images do not boot without one. */
    private static final String DOMAIN = """
            <domain type='%s' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
              <name>%s</name>
              <uuid>%s</uuid>
              <memory unit='bytes'>%s</memory>
              <vcpu>%s</vcpu>
              <os><type arch='x86_64' machine='pc'>hvm</type></os>
              <features><acpi/><apic/></features>
              %s
              <devices>
                %s
                <video><model type='vga'/></video>
                <controller type='usb' model='none'/>
                <memballoon model='none'/>
                <panic model='isa'/>
              </devices>
              %s
            </domain>
            """;

    private static final String DISK = """
            <disk type='file' device='disk'>
              <driver name='qemu' type='qcow2' error_policy='enospace'%s/>
              <source file='%s'/>
              %s
              <target dev='vd%s' bus='virtio'/>%s
            </disk>
            """;

    /** The empty element ends the chain, so QEMU never opens a host file that an image names as its own backing. */
    private static final String BACKING =
            "<backingStore type='file'><format type='%s'/><source file='%s'/><backingStore/></backingStore>";

    private static final String CD =
            "<disk type='file' device='cdrom'><driver name='qemu' type='raw'/><source file='%s'/><target dev='hd%s' bus='ide'/><readonly/></disk>";

    /** With no boot ROM, a card is the same on every host. */
    private static final String NIC =
            "<interface type='bridge'><mac address='%s'/><source bridge='%s'/><target dev='%s'/><model type='%s'/><rom enabled='no'/></interface>";

    private static final String SERIAL =
            "<serial type='unix'><source mode='bind' path='%s'/><log file='%s' append='on'/></serial>";

    /** The first with x86-64-v2, which RHEL 9 needs and QEMU's default lacks. */
    private static final String EMULATED_CPU = "<cpu mode='custom' check='none'><model>Nehalem</model></cpu>";

    private static final String LEAN =
            "<qemu:capabilities><qemu:del capability='cpu-unavailable-features'/></qemu:capabilities>";
    private static final String RUN_AS =
            "<seclabel type='static' model='dac' relabel='no'><label>+%s:+%s</label></seclabel>";

    private final VmFiles files;
    private final SocketPaths sockets;
    private final boolean kvm;
    private final boolean systemDaemon;
    private final GuestAccounts accounts;
    private final PortFilter ports;
    private final String prefix;

    DomainXml(
            VmFiles files,
            SocketPaths sockets,
            boolean kvm,
            boolean systemDaemon,
            GuestAccounts accounts,
            PortFilter ports) {
        this.files = files;
        this.sockets = sockets;
        this.kvm = kvm;
        this.systemDaemon = systemDaemon;
        this.accounts = accounts;
        this.ports = ports;
        this.prefix = "drover-" + files.tag() + "-";
    }

    String name(String id) {
        return prefix + id;
    }

    /** The VM whose domain this is; empty for another agent's, or one that Drover did not make. */
    Optional<String> id(String domain) {
        return domain.startsWith(prefix) ? Optional.of(domain.substring(prefix.length())) : Optional.empty();
    }

    /** The guest has the same UUID on every host of its cluster. */
    String describe(String cluster, String id, Blueprint vm, Datastore store, List<Path> cds, boolean lean)
            throws IOException {
        StringBuilder devices = new StringBuilder();
        boolean leased = !vm.spec().leaseUses().isEmpty();
        Disk.plan(vm).forEach(disk -> devices.append(disk(store, id, disk, leased)));
        for (int index = 0; index < cds.size(); index++) {
            devices.append(CD.formatted(escape(cds.get(index)), (char) ('c' + index)));
        }
        vm.nics()
                .forEach(nic -> devices.append(
                        NIC.formatted(escape(nic.mac()), escape(nic.bridge()), ports.port(nic), escape(nic.model()))));
        devices.append(SERIAL.formatted(escape(sockets.shortened(files.consoleSocket(id))), escape(store.console(id))));
        return domain(
                name(id),
                cluster + "/" + id,
                vm.spec().needs().memoryBytes(),
                vm.spec().processors(),
                devices.toString(),
                runAs(id) + (lean ? LEAN : ""));
    }

    /** The system's daemon would choose an account that cannot enter the agent's directory. */
    private String runAs(String id) {
        return accounts.of(id)
                .or(() -> Optional.ofNullable(systemDaemon ? Account.current() : null))
                .map(account -> RUN_AS.formatted(
                        Integer.toUnsignedString(account.uid()), Integer.toUnsignedString(account.gid())))
                .orElse("");
    }

    /** One that is only ever shown to libvirt, and never defined. */
    String sample(boolean lean) {
        return domain(name("probe"), name("probe"), 16 << 20, 1, "", lean ? LEAN : "");
    }

    private String domain(
            String name, String identity, long memoryBytes, int processors, String devices, String extras) {
        return DOMAIN.formatted(
                kvm ? "kvm" : "qemu",
                name,
                UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)),
                memoryBytes,
                processors,
                kvm ? "<cpu mode='host-model'/>" : EMULATED_CPU,
                devices,
                extras);
    }

    private String disk(Datastore store, String id, Disk disk, boolean leased) {
        Disk.Image image = disk.backing();
        String backing = image == null
                ? "<backingStore/>"
                : BACKING.formatted(image.format(), escape(accounts.image(store, id, image.sha256())));
        // Dirty pages would outlive a fenced QEMU, and could land after a takeover.
        return DISK.formatted(
                leased && !disk.readOnly() ? " cache='none'" : "",
                escape(store.disk(id, disk.index())),
                backing,
                (char) ('a' + disk.index()),
                disk.readOnly() ? "<readonly/>" : "");
    }

    /** Leaves only plain ASCII, which also reaches libvirt unchanged in any locale. */
    private static String escape(Object text) {
        return text.toString()
                .codePoints()
                .mapToObj(c -> c < ' ' || c > '~' || "<>&'\"".indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c))
                .collect(Collectors.joining());
    }
}
