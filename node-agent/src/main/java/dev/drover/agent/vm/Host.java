package dev.drover.agent.vm;

import dev.drover.agent.work.Cluster;
import dev.drover.protocol.agent.Report;
import java.util.function.Consumer;

/** What the VMs of a host share. */
record Host(
        VmStore store,
        Disks disks,
        Snapshots snapshots,
        Launcher launcher,
        Migrations migrations,
        Hypervisor hypervisor,
        DomainXml domains,
        Cluster cluster,
        Timing timing,
        Consumer<Report> sink) {}
