package dev.drover.server.dispatch;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
        List<Workload.Kind> setAside, Traits traits, Tenants tenants, Resources free) {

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

public boolean hasRoomFor(Shape shape) { return free.covers(traits.charge(shape)) && misfit(shape) == null; }

public @Nullable Misfit misfit(Shape shape) { return Misfit.of(this, shape); }

public Room with(Shape tenant) { return new Room(host, revision, door, terms, setAside, traits, tenants.plus(tenant), free.minus(traits.charge(tenant))); }
}
