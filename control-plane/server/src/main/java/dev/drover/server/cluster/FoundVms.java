package dev.drover.server.cluster;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.Ipv4;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.vm.VmCommand;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings back a VM that was created after a backup and is found running, with its images and its addresses. */
record FoundVms(Inventory inventory, Sender post, long restoreEpoch) {
    private static final Logger LOG = LoggerFactory.getLogger(FoundVms.class);

    /** Safe to repeat, and the agent does. Its next report then places the VM. */
    void takeUp(ToServer.VmSinceBackup found) {
        Workload workload = found.attempt().workload();
        var unused = inventory
                .transact(tables -> hold(tables, Long.parseLong(workload.id()), found.vm()))
                .whenComplete((unknown, failure) -> {
                    if (failure != null) {
                        LOG.warn("Could not take up {}, and will try again: {}", workload, failure.toString());
                    } else if (unknown) {
                        post.send(new Mail(
                                Address.of(workload), new VmCommand.Create(workload.id(), found.vm(), found.owner())));
                        post.send(new Mail(Address.of(workload), new VmCommand.Restore(restoreEpoch)));
                    }
                });
    }

    private static boolean hold(Inventory.Tables tables, long id, Blueprint vm) {
        boolean unknown = tables.isPastId(id) && tables.admit(id);
        if (unknown) {
            vm.images().forEach(image -> tables.images().hold(image.name(), id));
        }
        // Also for one that is known by now, since its network may only just have been added again.
        for (int nic = 0; nic < vm.nics().size(); nic++) {
            tables.networks()
                    .leaseAgain(Ipv4.parse("The address", vm.nics().get(nic).ip()), id, nic);
        }
        return unknown;
    }
}
