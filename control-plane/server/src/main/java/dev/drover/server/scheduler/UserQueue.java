package dev.drover.server.scheduler;

import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Queues;
import dev.drover.server.entity.Payer;

/** One user's work for one account in one queue. Their VMs make one too, with no queue. */
record UserQueue(Queues queues, Payer payer) {
    static UserQueue of(PlacementRequest shape) {
        return new UserQueue(shape.queues(), shape.payer());
    }
}
