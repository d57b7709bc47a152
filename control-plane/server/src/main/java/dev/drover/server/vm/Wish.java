package dev.drover.server.vm;

/** What its user last asked of a VM. */
public record Wish(Goal goal, long graceSeconds) {
    static final Wish RUN = new Wish(Goal.RUN, 0);
    static final Wish DELETE = new Wish(Goal.DELETE, 0);

    public enum Goal {
        RUN,
        STOP,
        DELETE
    }
}
