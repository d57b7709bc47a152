package dev.drover.server.dispatch;

/** What a host's membership of a lockspace means for the work there. The revision rises with each change. */
public record Membership(long revision, Standing standing) {
    public static final Membership NONE = new Membership(0, Standing.OUT);

    public enum Standing {
        OUT,
        /** It is to be a member, or has yet to leave. */
        BETWEEN,
        IN,
        /** It is dead by the disk's evidence, and its holders are known to have been stopped. */
        FORFEIT
    }

    public Membership then(Standing next) {
        return next == standing ? this : new Membership(revision + 1, next);
    }
}
