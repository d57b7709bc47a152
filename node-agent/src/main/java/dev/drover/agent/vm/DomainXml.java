package dev.drover.agent.vm;

import static dev.drover.agent.vm.DeviceXml.escape;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.host.Account;
import dev.drover.agent.libvirt.Models;
import dev.drover.agent.work.SocketPaths;
import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Names this agent's domains and describes their machines to libvirt. */
final class DomainXml {
    /** Nothing listens for the screen: the agent asks libvirt for a connection to it. */
    private static final String DOMAIN = """
            <domain type='%s' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
              <name>%s</name>
              <uuid>%s</uuid>
              <memory unit='bytes'>%s</memory>
              <vcpu>%s</vcpu>
              %s
              <devices>
                %s
                <video><model type='vga'/></video>
                <graphics type='vnc'><listen type='none'/></graphics>
                <memballoon model='none'/>
                <panic model='isa'/>
              </devices>
              %s
            </domain>
            """;

    private static final String MACHINE =
            "<os><type arch='x86_64' machine='%s'>hvm</type>%s</os><features><acpi/><apic/>%s</features>%s";

    /** By default QEMU lets this grow to 1 GiB, however small the guest is. */
    private static final String TRANSLATED_CODE = "<tcg><tb-cache unit='MiB'>256</tb-cache></tcg>";

    private static final String UEFI =
            "<loader readonly='yes' secure='%s' type='pflash'>%s</loader><nvram template='%s'>%s</nvram>";
    private static final String HYPER_V =
            "<hyperv><relaxed state='on'/><vapic state='on'/><spinlocks state='on' retries='8191'/><vpindex state='on'/><synic state='on'/><stimer state='on'/></hyperv>";
    private static final String WINDOWS_CLOCK =
            "<clock offset='localtime'><timer name='rtc' tickpolicy='catchup'/><timer name='pit' tickpolicy='delay'/><timer name='hpet' present='no'/>%s</clock>";
    private static final String SERIAL =
            "<serial type='unix'><source mode='bind' path='%s'/><log file='%s' append='on'/></serial>";
    private static final String AGENT_AND_RNG =
            "<channel type='unix'><source mode='bind' path='%s'/><target type='virtio' name='org.qemu.guest_agent.0'/></channel>"
                    + "<rng model='virtio'><backend model='random'>/dev/urandom</backend></rng>";
    private static final String TPM =
            "<tpm model='tpm-crb'><backend type='external'><source type='unix' mode='connect' path='%s'/></backend></tpm>";
    private static final String NO_USB = "<controller type='usb' model='none'/>";

    /** A tablet keeps the pointer under the viewer's. Each device that is plugged in later needs a port; a BIOS has room for 14. */
    private static final String OF_Q35 =
            "<controller type='usb' model='qemu-xhci'/><input type='tablet' bus='usb'/><controller type='pci' model='pcie-root'/>"
                    + "<controller type='pci' model='pcie-root-port'/>".repeat(14);

    private static final String LEAN =
            "<qemu:capabilities><qemu:del capability='cpu-unavailable-features'/></qemu:capabilities>";
    private static final String RUN_AS =
            "<seclabel type='static' model='dac' relabel='no'><label>+%s:+%s</label></seclabel>";

    /**
     * What this host gives a guest.
     *
     * @param ownCpu the model is the host's own, and so comes with all the features that the host has beyond it
     * @param tpm its emulator's socket
     */
    record Parts(
            MachineModel model,
            boolean ownCpu,
            @Nullable Firmware firmware,
            @Nullable Path tpm) {}

    private final VmFiles files;
    private final SocketPaths sockets;
    private final boolean kvm;
    private final boolean systemDaemon;
    private final GuestAccounts accounts;
    private final String prefix;

    DomainXml(VmFiles files, SocketPaths sockets, boolean kvm, boolean systemDaemon, GuestAccounts accounts) {
        this.files = files;
        this.sockets = sockets;
        this.kvm = kvm;
        this.systemDaemon = systemDaemon;
        this.accounts = accounts;
        this.prefix = "drover-" + files.tag() + "-";
    }

    String name(String id) {
        return prefix + id;
    }

    /** The VM whose domain this is; empty for another agent's, or one that Drover did not make. */
    Optional<String> id(String domain) {
        return domain.startsWith(prefix) ? Optional.of(domain.substring(prefix.length())) : Optional.empty();
    }

    /** For a VM that states no hardware. */
    Parts plainParts() {
        return new Parts(new MachineModel("pc", Models.EMULATED_CPU), kvm, null, null);
    }

    /** The guest has the same UUID on every host of its cluster. */
    String describe(String cluster, DeviceXml devices, List<Path> seeds, Parts parts, boolean lean) throws IOException {
        String id = devices.id();
        VmSpec spec = devices.vm().spec();
        HardwareSpec hardware = requireNonNullElse(spec.hardware(), HardwareSpec.UNSTATED);
        Firmware firmware = parts.firmware();
        String loader = firmware == null
                ? ""
                : UEFI.formatted(
                        hardware.secureBoot() ? "yes" : "no",
                        escape(firmware.code()),
                        escape(firmware.variables()),
                        escape(devices.store().firmwareVariables(id)));
        return domain(
                name(id),
                cluster + "/" + id,
                spec.needs().memoryBytes(),
                spec.processors(),
                machine(hardware, parts, loader),
                devices.all(seeds)
                        + SERIAL.formatted(
                                escape(sockets.shortened(files.consoleSocket(id))),
                                escape(devices.store().console(id)))
                        + (spec.hardware() == null
                                ? ""
                                : AGENT_AND_RNG.formatted(escape(sockets.shortened(files.guestAgentSocket(id)))))
                        + (parts.tpm() == null ? "" : TPM.formatted(escape(parts.tpm())))
                        + (hardware.isQ35() ? OF_Q35 : NO_USB),
                runAs(id) + (lean ? LEAN : ""));
    }

    private String machine(HardwareSpec hardware, Parts parts, String loader) {
        boolean enlightened = kvm && hardware.isWindows();
        return MACHINE.formatted(
                        escape(parts.model().machine()),
                        loader,
                        (hardware.secureBoot() ? "<smm state='on'/>" : "")
                                + (enlightened ? HYPER_V : "")
                                + (kvm ? "" : TRANSLATED_CODE),
                        parts.ownCpu()
                                ? "<cpu mode='host-model'/>"
                                : "<cpu mode='custom' check='none'><model>"
                                        + escape(parts.model().cpu()) + "</model></cpu>")
                + (hardware.isWindows()
                        ? WINDOWS_CLOCK.formatted(enlightened ? "<timer name='hypervclock' present='yes'/>" : "")
                        : "");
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
        return domain(
                name("probe"),
                name("probe"),
                16 << 20,
                1,
                machine(HardwareSpec.UNSTATED, plainParts(), ""),
                NO_USB,
                lean ? LEAN : "");
    }

    private String domain(
            String name,
            String identity,
            long memoryBytes,
            int processors,
            String machine,
            String devices,
            String extras) {
        return DOMAIN.formatted(
                kvm ? "kvm" : "qemu",
                name,
                UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)),
                memoryBytes,
                processors,
                machine,
                devices,
                extras);
    }
}
