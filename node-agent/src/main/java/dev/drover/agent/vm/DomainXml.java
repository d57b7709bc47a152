package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.api.VmSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Names this agent's domains and describes them to libvirt. No text from a user goes into either. */
final class DomainXml {
    /** Nobody sees the video card, but some images do not boot without one. */
    private static final String DOMAIN = """
            <domain type='%s'>
              <name>%s</name>
              <uuid>%s</uuid>
              <memory unit='bytes'>%s</memory>
              <vcpu>%s</vcpu>
              <os><type arch='x86_64' machine='pc'>hvm</type></os>
              <features><acpi/><apic/></features>
              %s
              <devices>
                %s
                <serial type='file'><source path='%s' append='on'/></serial>
                <video><model type='vga'/></video>
                <controller type='usb' model='none'/>
                <memballoon model='none'/>
              </devices>
              %s
            </domain>
            """;

    private static final String DISK = """
            <disk type='file' device='disk'>
              <driver name='qemu' type='qcow2' error_policy='report'/>
              <source file='%s'/>
              %s
              <target dev='vd%s' bus='virtio'/>
            </disk>
            """;

    /** The empty element ends the chain, so QEMU never opens a host file that an image names as its own backing. */
    private static final String BACKING =
            "<backingStore type='file'><format type='%s'/><source file='%s'/><backingStore/></backingStore>";

    private static final String RUN_AS =
            "<seclabel type='static' model='dac' relabel='no'><label>+%s:+%s</label></seclabel>";

    private final VmFiles files;
    private final boolean kvm;
    private final String security;
    private final String prefix;

    /** @param runAs the user for QEMU, where the daemon's own choice could not enter the agent's directory */
    DomainXml(VmFiles files, boolean kvm, @Nullable Account runAs) {
        this.files = files;
        this.kvm = kvm;
        this.security = runAs == null
                ? ""
                : RUN_AS.formatted(Integer.toUnsignedString(runAs.uid()), Integer.toUnsignedString(runAs.gid()));
        this.prefix = "drover-" + uuid(files.dir().toString()).substring(24) + "-";
    }

    String name(String id) {
        return prefix + id;
    }

    /** The VM whose domain this is; empty for another agent's, or one that Drover did not make. */
    Optional<String> id(String domain) {
        return domain.startsWith(prefix) ? Optional.of(domain.substring(prefix.length())) : Optional.empty();
    }

    String describe(String id, VmSpec spec, List<Disk> disks) {
        return DOMAIN.formatted(
                kvm ? "kvm" : "qemu",
                name(id),
                uuid(name(id)),
                spec.needs().memoryBytes(),
                spec.processors(),
                kvm ? "<cpu mode='host-model'/>" : "",
                IntStream.range(0, disks.size())
                        .mapToObj(index -> disk(id, index, disks.get(index).backing()))
                        .collect(Collectors.joining()),
                escape(files.console(id)),
                security);
    }

    private String disk(String id, int index, Disk.@Nullable Backing image) {
        String backing = image == null
                ? "<backingStore/>"
                : BACKING.formatted(image.format(), escape(files.image(image.sha256())));
        return DISK.formatted(escape(files.disk(id, index)), backing, (char) ('a' + index));
    }

    private static String uuid(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }

    /** Leaves only plain ASCII, which also reaches libvirt unchanged in any locale. */
    private static String escape(Path path) {
        return path.toString()
                .codePoints()
                .mapToObj(c -> c < ' ' || c > '~' || "<>&'\"".indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c))
                .collect(Collectors.joining());
    }
}
