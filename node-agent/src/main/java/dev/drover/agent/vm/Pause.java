package dev.drover.agent.vm;

import dev.drover.protocol.agent.Order;
import org.jspecify.annotations.Nullable;

/** Whether a guest should be paused. It is not stored: libvirt keeps a guest as it is, and the order is repeated. */
final class Pause {
    private long serial = Long.MIN_VALUE;
    private @Nullable Boolean wanted;

    void order(Order.Suspend order) {
        if (order.serial() >= serial) {
            serial = order.serial();
            wanted = order.suspended();
        }
    }

    /** Holds until an order says otherwise. */
    void presume(boolean paused) {
        if (wanted == null) {
            wanted = paused;
        }
    }

    boolean isWanted() {
        return wanted != null && wanted;
    }

    boolean isUnwanted() {
        return wanted != null && !wanted;
    }
}
