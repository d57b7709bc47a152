package dev.drover.server.dispatch;

/**
 * What a slot's policy last asked of its workload.
 *
 * @param serial rises with each change within one claim
 * @param graceSeconds for an eviction, how long the workload has before it is killed
 * @param why the expression and the values that fired
 */
public record Directive(long serial, Action action, long graceSeconds, String why) {
    public static final Directive NONE = new Directive(0, Action.RUN, 0, "");

    public enum Action {
        RUN,
        SUSPEND,
        EVICT
    }

    public Directive next(Action then, long grace, String because) {
        return new Directive(serial + 1, then, grace, because);
    }

    public boolean suspends() {
        return action == Action.SUSPEND;
    }

    public boolean evicts() {
        return action == Action.EVICT;
    }
}
