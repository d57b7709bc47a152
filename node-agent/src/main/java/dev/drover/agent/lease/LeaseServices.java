package dev.drover.agent.lease;

import dev.drover.agent.sanlock.Sanlock;
import dev.drover.agent.work.Lanes;
import dev.drover.protocol.agent.LockspaceNews;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * What all of a host's lockspaces and leases share.
 *
 * @param lanes for what may wait on a disk and is no renewal
 * @param timer for what never waits
 * @param leaving the agent is only to end its work, so it joins and acquires nothing
 */
record LeaseServices(
        LeaseSettings settings,
        Sanlock sanlock,
        Fence fence,
        LeaseStore store,
        Lanes lanes,
        ScheduledExecutorService timer,
        Consumer<LockspaceNews> sink,
        boolean leaving) {
    void later(long millis, Runnable task) {
        var unused = timer.schedule(task, millis, TimeUnit.MILLISECONDS);
    }
}
