package dev.drover.server.agentlink;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.NetworkTable;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.inventory.Volumes;
import dev.drover.server.job.FoundJob;
import dev.drover.server.runtime.Sender;
import dev.drover.server.vm.VmCommand;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists again what was created after a backup and is found on a host. Each step is safe to repeat, and the agent repeats it. */
record FoundWork(String host, Inventory inventory, Sender router, long restoreEpoch) {
    private static final Logger LOG = LoggerFactory.getLogger(FoundWork.class);

    void takeUp(ToServer.JobSinceBackup found) {
        router.send(new Mail(
                Address.of(found.report().attempt().workload()),
                new FoundJob(
                        found.spec(),
                        new Payer(found.owner(), found.spec().account()),
                        new WorkloadCommand.Reported(host, found.report(), true))));
    }

    /** With its images, its volumes and its addresses. */
    void takeUp(ToServer.VmSinceBackup found) {
        Workload workload = found.report().attempt().workload();
        var unused = inventory
                .transact(tables -> hold(tables, Long.parseLong(workload.id()), found.owner(), found.vm()))
                .whenComplete((unknown, failure) -> {
                    if (failure != null) {
                        LOG.warn("Could not take up {}, and will try again: {}", workload, failure.toString());
                        return;
                    }
                    if (unknown) {
                        router.send(new Mail(
                                Address.of(workload),
                                new VmCommand.Create(
                                        workload.id(),
                                        found.vm(),
                                        new Payer(
                                                found.owner(), found.vm().spec().account()))));
                        router.send(new Mail(Address.of(workload), new VmCommand.Restore(restoreEpoch)));
                    }
                    router.send(
                            new Mail(Address.of(workload), new WorkloadCommand.Reported(host, found.report(), true)));
                });
    }

    private boolean hold(Inventory.Tables tables, long id, String owner, Blueprint vm) {
        boolean unknown = tables.isPastId(id) && tables.admit(id);
        if (unknown) {
            vm.images().forEach(image -> tables.images().hold(image.name(), image.owner(), Set.of(), id));
            tables.vms().set(id, owner, vm.datastore(), vm.diskBytes());
            for (DiskSpec disk : vm.spec().disks()) {
                if (disk.volume() != null) {
                    new Volumes(tables, owner).takeUp(vm.volume(disk.volume()), vm.diskBytes(disk), id, host);
                }
            }
        }
        // Also for one that is known by now, since its network may only just have been added again.
        for (NicView nic : vm.nics()) {
            Long ip = nic.ip() == null ? null : Ipv4.parse("The address", nic.ip());
            tables.networks().leaseAgain(new NetworkTable.Lease(ip, nic.mac(), id), nic.network());
        }
        return unknown;
    }
}
