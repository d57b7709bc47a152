package dev.drover.agent.libvirt;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.api.vm.HardwareSpec;
import java.io.IOException;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Element;

/**
 * The machines and processors that a host's QEMU can give a guest.
 *
 * @param machines each type, with the one that it stands for: {@code q35} is one version of it
 * @param hostCpu the model that is nearest to the host's own, under KVM
 * @param takesOwnTpm libvirt can be given a TPM emulator that it has not started
 */
public record Models(
        SortedMap<String, String> machines,
        SortedSet<String> cpus,
        @Nullable String hostCpu,
        boolean takesOwnTpm) {
    /** The first with x86-64-v2, which RHEL 9 needs and QEMU's default lacks. */
    public static final String EMULATED_CPU = "Nehalem";

    static Models of(String capabilities, String domainCapabilities, boolean kvm) throws IOException {
        SortedMap<String, String> machines = new TreeMap<>();
        Xml.all(Xml.parse(capabilities), "arch").stream()
                .filter(arch -> arch.getAttribute("name").equals("x86_64"))
                .flatMap(arch -> Xml.all(arch, "machine").stream())
                .filter(machine -> machine.getTextContent().matches("pc|q35|pc-(i440fx|q35)-.*"))
                .forEach(machine -> machines.put(
                        machine.getTextContent(),
                        machine.hasAttribute("canonical")
                                ? machine.getAttribute("canonical")
                                : machine.getTextContent()));
        SortedSet<String> cpus = new TreeSet<>();
        String hostCpu = null;
        Element domain = Xml.parse(domainCapabilities);
        for (Element mode : Xml.all(domain, "mode")) {
            for (Element model : Xml.all(mode, "model")) {
                if (kvm && mode.getAttribute("name").equals("host-model")) {
                    hostCpu = model.getTextContent();
                } else if (model.getAttribute("usable").equals("yes")) {
                    cpus.add(model.getTextContent());
                }
            }
        }
        cpus.add(requireNonNullElse(hostCpu, EMULATED_CPU));
        return new Models(
                machines,
                cpus,
                hostCpu,
                Xml.all(domain, "tpm").stream()
                        .flatMap(tpm -> Xml.all(tpm, "value").stream())
                        .anyMatch(backend -> backend.getTextContent().equals("external")));
    }

    /** What is not settled yet is this host's best. */
    public MachineModel choose(HardwareSpec hardware) {
        String type = requireNonNullElse(hardware.machine(), "pc");
        return new MachineModel(
                machines.getOrDefault(type, type),
                requireNonNullElse(hardware.cpuModel(), requireNonNullElse(hostCpu, EMULATED_CPU)));
    }
}
