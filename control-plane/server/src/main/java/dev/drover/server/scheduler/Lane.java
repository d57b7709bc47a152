package dev.drover.server.scheduler;

import dev.drover.server.dispatch.Shape;

/** One user's work in one queue. Their VMs are a lane too, with no queue. */
record Lane(String queue, String owner) {
    static Lane of(Shape shape) {
        return new Lane(shape.queue(), shape.owner());
    }
}
