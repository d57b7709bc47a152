package dev.drover.agent.vm;

import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.KvmProbe;
import dev.drover.agent.libvirt.NoHypervisor;
import dev.drover.protocol.Finding;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a host's guests run.
 *
 * @param whyEmulated set if the CPU offers KVM, nobody asked for emulation, and yet guests are emulated
 */
record Accelerator(boolean kvm, @Nullable String whyEmulated) {
    static Accelerator choose(String setting, Hypervisor hypervisor, GuestAccounts accounts, Path scratch)
            throws IOException, InterruptedException {
        if (!setting.equals("auto") || hypervisor instanceof NoHypervisor || !KvmProbe.cpuOffersKvm()) {
            return new Accelerator(setting.equals("kvm"), null);
        }
        String why = KvmProbe.whyNot(scratch).orElse(null);
        if (why == null && !accounts.mayUseKvm()) {
            why = "only root may open /dev/kvm";
        }
        return new Accelerator(why == null, why);
    }

    Optional<Finding> finding(String host) {
        return Optional.ofNullable(whyEmulated)
                .map(why -> new Finding.Check(host, "kvm")
                        .fault(
                                "Its CPU offers KVM, but " + why + ", so its VMs are emulated and many times slower.",
                                "Mend that and restart the agent, or accept it with --accelerator tcg."));
    }
}
