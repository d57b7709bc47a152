package dev.drover.agent.vm;

import dev.drover.agent.disk.Disks;
import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.lease.Leases;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Timing;
import dev.drover.protocol.agent.Report;
import java.util.function.Consumer;

/** What the VMs of a host share. */
record VmServices(
        VmStore store,
        Disks disks,
        Launcher launcher,
        Migrations migrations,
        ConsoleLogs logs,
        Hypervisor hypervisor,
        DomainXml domains,
        Cluster cluster,
        Timing timing,
        Leases leases,
        Consumer<Report> sink) {
    Snapshots snapshots() {
        return new Snapshots(disks, hypervisor);
    }

    /** The same, but each qemu-img is a holder of these leases. */
    VmServices under(HeldLeases held) {
        return new VmServices(
                store,
                disks.under(held),
                launcher,
                migrations,
                logs,
                hypervisor,
                domains,
                cluster,
                timing,
                leases,
                sink);
    }
}
