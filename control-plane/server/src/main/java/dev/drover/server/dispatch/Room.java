package dev.drover.server.dispatch;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;

/**
 * What a host has left, as of one revision of its ledger.
 *
 * @param open it is up, has a slot to spare, and its owner is not using it
 * @param terms rises when its policy changes, or its owner comes or goes
 */
public record Room(
        String host,
        long revision,
        boolean open,
        boolean ownerPresent,
        long terms,
        boolean runsVms,
        Resources capacity,
        Resources free) {

    /** The scheduler and the host both ask this, so a proposal is refused only for what the scheduler had not heard. */
    public boolean takes(Shape shape) {
        return open && suits(shape) && free.covers(shape.needs());
    }

    /** Whether it would take the shape if it were up and empty. */
    public boolean suits(Shape shape) {
        return (shape.host() == null || shape.host().equals(host))
                && (runsVms || shape.kind() == Workload.Kind.JOB)
                && capacity.covers(shape.needs());
    }

    public Room less(Resources promised) {
        return new Room(host, revision, open, ownerPresent, terms, runsVms, capacity, free.minus(promised));
    }
}
