package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastores;
import dev.drover.agent.libvirt.Hypervisors;
import dev.drover.protocol.Finding;
import dev.drover.protocol.VmSupport;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What this host tells the servers of how it runs VMs. No method waits. */
public final class VmFacts {
    /** What QEMU takes beyond its guest's memory. */
    private static final long OVERHEAD_BYTES = 128L << 20;

    private final VmSetup setup;
    private final Machines machines;
    private final Datastores stores;
    private final LeanStart lean;
    private final DiskGauge gauge;
    private final HostModels models;

    VmFacts(VmSetup setup, Machines machines, Datastores stores, LeanStart lean, DiskGauge gauge, HostModels models) {
        this.setup = setup;
        this.machines = machines;
        this.stores = stores;
        this.lean = lean;
        this.gauge = gauge;
        this.models = models;
    }

    /** {@code kvm} or {@code tcg}; null when this host runs no VMs. A daemon that answers late changes this. */
    public @Nullable String accelerator() {
        return whyNoVms() != null ? null : setup.accelerator().kvm() ? "kvm" : "tcg";
    }

    /** The cause and the remedy; null when this host runs VMs. */
    public @Nullable String whyNoVms() {
        return setup.hypervisor().whyUnusable();
    }

    /** Set while no guest can be started or seen. A host that runs no VMs, and has none, has no fault. */
    public @Nullable String hypervisorFault() {
        if (whyNoVms() == null) {
            return setup.hypervisor().isSilent() ? "its libvirtd does not answer" : null;
        }
        return machines.records().anyMatch(record -> !record.over() && record.launch() != null)
                ? "its agent cannot reach the libvirtd that runs its guests"
                : null;
    }

    /** What is amiss with how this host runs VMs. */
    public List<Finding> findings(String host) {
        List<Finding> findings = new ArrayList<>(stores.findings(host));
        setup.accelerator().finding(host).ifPresent(findings::add);
        String daemon = setup.hypervisor().daemon();
        String whyNoVms = whyNoVms();
        Finding.Check check = new Finding.Check(host, "libvirtd");
        if (daemon.contains("://") && whyNoVms != null) {
            findings.add(check.fault("It has yet to hear from " + daemon + ", so it takes no VMs.", whyNoVms));
        } else if (daemon.equals(Hypervisors.PRIVATE)
                && setup.settings().libvirt().equals("auto")
                && Hypervisors.systemHasDaemon()) {
            findings.add(check.warning(
                    "Its VMs run under a private libvirtd, though the system has one, so AppArmor and SELinux do not confine them.",
                    "Stop its VMs and restart the agent with --libvirt " + Hypervisors.SYSTEM
                            + ", or accept it with --libvirt private."));
        }
        return findings;
    }

    public VmSupport support() {
        return whyNoVms() != null
                ? VmSupport.PLAIN
                : new VmSupport(
                        lean.isOn(),
                        setup.settings().cpuOvercommit(),
                        setup.bridges().get(),
                        stores.marks(),
                        OVERHEAD_BYTES,
                        gauge.storage(),
                        models.abilities());
    }
}
