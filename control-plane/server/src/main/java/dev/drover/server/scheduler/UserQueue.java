package dev.drover.server.scheduler;

import dev.drover.server.dispatch.PlacementRequest;

/** One user's work in one queue. Their VMs are a lane too, with no queue. */
record UserQueue(String queue, String owner) {
    static UserQueue of(PlacementRequest shape) {
        return new UserQueue(shape.queue(), shape.owner());
    }
}
