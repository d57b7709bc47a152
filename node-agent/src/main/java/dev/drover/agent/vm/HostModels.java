package dev.drover.agent.vm;

import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.Models;
import dev.drover.protocol.Abilities;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this host can give a guest. libvirt is asked now and then, since an update of QEMU or of firmware says nothing. */
final class HostModels {
    private final Hypervisor hypervisor;
    private final boolean kvm;
    private final Supplier<Stream<String>> others;
    private volatile @Nullable Models models;
    private volatile List<String> ofHardware = List.of();

    /** @param others its abilities that need no asking */
    HostModels(Hypervisor hypervisor, boolean kvm, Supplier<Stream<String>> others) {
        this.hypervisor = hypervisor;
        this.kvm = kvm;
        this.others = others;
    }

    Models get() throws IOException, InterruptedException {
        Models known = models;
        return known != null ? known : survey();
    }

    Models survey() throws IOException, InterruptedException {
        Models found = hypervisor.models(kvm);
        List<String> can = new ArrayList<>(List.of(Abilities.DEVICES));
        found.machines().keySet().forEach(type -> can.add(Abilities.machine(type)));
        found.cpus().forEach(model -> can.add(Abilities.cpu(model)));
        if (!Firmware.all(false).isEmpty()) {
            can.add(Abilities.UEFI);
        }
        if (!Firmware.all(true).isEmpty()) {
            can.add(Abilities.SECURE_BOOT);
        }
        if (found.takesOwnTpm() && GuestSockets.canEmulateTpm()) {
            can.add(Abilities.TPM);
        }
        ofHardware = List.copyOf(can);
        models = found;
        return found;
    }

    /** Absent until libvirt has answered. It never waits. */
    @Nullable
    List<String> abilities() {
        return models == null
                ? null
                : Stream.concat(ofHardware.stream(), others.get()).toList();
    }
}
