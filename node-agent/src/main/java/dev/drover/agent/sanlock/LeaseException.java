package dev.drover.agent.sanlock;

import static java.util.Objects.requireNonNull;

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

    public LeaseException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
