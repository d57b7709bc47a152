package dev.drover.server.vm;

import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Mail;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Disks that a move has replaced, or has failed to finish, and that their host has yet to remove.
 *
 * @param datastore that of the VM's own; absent if only volumes were moved
 * @param made the operation made it. Otherwise it replaced it
 * @param kept it stays until the guest has run on the other copy
 */
public record OldCopy(
        Placement placement,
        long operation,
        @Nullable String datastore,
        List<VolumeFile> volumes,
        boolean made,
        boolean kept) {
    OldCopy keeping(boolean on) {
        return new OldCopy(placement, operation, datastore, volumes, made, on);
    }

    Mail dropOrder() {
        return placement.order(attempt -> new Order.DropDisks(attempt, operation, datastore, volumes, made));
    }
}
