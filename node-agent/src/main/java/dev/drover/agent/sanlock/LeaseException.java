package dev.drover.agent.sanlock;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.lockspace.DiskHost;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Why something could not be done on disk. The message is for an operator. */
public final class LeaseException extends Exception {
    private static final long serialVersionUID = 1;

    public enum Kind {
        /** Storage failed or did not answer in time. Worth another try. */
        IO,
        /** The area is corrupt, truncated, another one, or unfit for what was asked. */
        INVALID,
        /** Another host has the host id or the lease, or is contending for it. Worth another try later. */
        HELD,
        /** The lease's version is not the demanded one: somebody has had it in between. */
        VERSION,
        /** This host's generation, or a lease that it meant to carry over, is gone for good. */
        LOST
    }

    private final Kind kind;
    private final transient @Nullable DiskHost holder;

    public LeaseException(Kind kind, String message) {
        this(kind, message, null);
    }

    LeaseException(Kind kind, String message, @Nullable DiskHost holder) {
        super(message);
        this.kind = kind;
        this.holder = holder;
    }

    public Kind kind() {
        return kind;
    }

    /** Who is in the way, where that is known. */
    public Optional<DiskHost> holder() {
        return Optional.ofNullable(holder);
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
