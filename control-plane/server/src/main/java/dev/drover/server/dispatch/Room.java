package dev.drover.server.dispatch;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import java.util.List;

/**
 * What a host has left, as of one revision of its ledger.
 *
 * @param terms rises when its policy changes, or its owner comes or goes
 * @param setAside what it is not given for now, having failed to launch it
 */
public record Room(
        String host,
        long revision,
        Door door,
        long terms,
        boolean runsVms,
        List<Workload.Kind> setAside,
        Resources capacity,
        Resources free) {

    public enum Door {
        OPEN,
        /** Its owner is using it. */
        OWNED,
        ASLEEP,
        WAKING,
        /** It is not up, is draining, or has no slot to spare. */
        CLOSED
    }

    public boolean open() {
        return door == Door.OPEN;
    }

    /** The scheduler and the host both ask this, so a proposal is refused only for what the scheduler had not heard. */
    public boolean takes(Shape shape) {
        return open() && hasRoomFor(shape);
    }

    public boolean hasRoomFor(Shape shape) {
        return suits(shape) && !setAside.contains(shape.kind()) && free.covers(shape.needs());
    }

    /** Whether it would take the shape if it were up and empty. */
    public boolean suits(Shape shape) {
        return (shape.host() == null || shape.host().equals(host))
                && (runsVms || shape.kind() == Workload.Kind.JOB)
                && capacity.covers(shape.needs());
    }

    public Room less(Resources promised) {
        return new Room(host, revision, door, terms, runsVms, setAside, capacity, free.minus(promised));
    }
}
