package dev.drover.agent.lease;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseName;
import dev.drover.protocol.api.lockspace.LockspaceSpec;
import java.util.List;

/** Formats and adopts areas. Both are safe to repeat, so a repeated order is simply done again. */
final class Preparer {
    private Preparer() {}

    static LockspaceNews.Prepared prepare(Sanlock sanlock, LockspaceOrder.Prepare order) throws InterruptedException {
        LockspaceSpec spec = order.spec();
        try {
            Sanlock.LockspaceInfo found = spec.adopt()
                    ? sanlock.inspectLockspace(order.lockspace(), spec.area())
                    : sanlock.formatLockspace(
                            order.lockspace(),
                            spec.area(),
                            spec.sectorBytes(),
                            spec.areaBytes(),
                            requireNonNullElse(spec.ioTimeoutSeconds(), 10));
            return new LockspaceNews.Prepared(
                    order.lockspace(),
                    order.request(),
                    null,
                    found.geometry(),
                    found.ioTimeoutSeconds(),
                    found.takenHostIds());
        } catch (LeaseException e) {
            return failed(order.lockspace(), order.request(), e.getMessage());
        }
    }

    static LockspaceNews.Prepared prepare(Sanlock sanlock, LockspaceOrder.PrepareLease order)
            throws InterruptedException {
        LeaseName name = new LeaseName(order.lockspace(), order.name());
        try {
            Geometry geometry = order.geometry();
            if (order.adopt()) {
                geometry = sanlock.inspectLease(name, order.area()).geometry();
            } else {
                sanlock.formatLease(name, order.area(), geometry);
            }
            return geometry.equals(order.geometry())
                    ? new LockspaceNews.Prepared(order.lockspace(), order.request(), null, geometry, 0, List.of())
                    : failed(
                            order.lockspace(),
                            order.request(),
                            "Lease " + name + " at " + order.area()
                                    + " has other sector or area sizes than its lockspace. Format it again with the lockspace's.");
        } catch (LeaseException e) {
            return failed(order.lockspace(), order.request(), e.getMessage());
        }
    }

    private static LockspaceNews.Prepared failed(String lockspace, long request, String why) {
        return new LockspaceNews.Prepared(lockspace, request, why, null, 0, List.of());
    }
}
