package dev.drover.agent;

import dev.drover.agent.vm.VmSettings;
import java.util.Locale;
import picocli.CommandLine.Option;

/** The flags that say how VMs run. */
final class VmOptions {
    enum Accelerator {
        AUTO,
        KVM,
        TCG
    }

    @Option(names = "--accelerator", paramLabel = "auto|kvm|tcg", description = "How to run VMs (default: auto).")
    Accelerator accelerator = Accelerator.AUTO;

    @Option(names = "--libvirt", paramLabel = "auto|private|off|URI", description = "Which libvirtd (default: auto).")
    String libvirt = "auto";

    VmSettings settings() {
        return new VmSettings(libvirt, accelerator.name().toLowerCase(Locale.ROOT));
    }
}
