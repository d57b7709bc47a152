package dev.drover.server.vm;

/** What its user last asked of a VM. */
public record WantedState(Goal goal, long graceSeconds) {
    static final WantedState RUN = new WantedState(Goal.RUN, 0);
    static final WantedState DELETE = new WantedState(Goal.DELETE, 0);

    public enum Goal {
        RUN,
        STOP,
        DELETE
    }
}
