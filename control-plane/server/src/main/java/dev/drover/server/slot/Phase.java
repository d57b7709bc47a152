package dev.drover.server.slot;

/** A slot's state and activity, of the pairs that can occur. The words are HTCondor's. */
public enum Phase {
    OWNER("Owner", "Idle"),
    UNCLAIMED("Unclaimed", "Idle"),
    BUSY("Claimed", "Busy"),
    SUSPENDED("Claimed", "Suspended"),
    RETIRING("Claimed", "Retiring"),
    VACATING("Preempting", "Vacating"),
    KILLING("Preempting", "Killing");

    final String state;
    final String activity;

    Phase(String state, String activity) {
        this.state = state;
        this.activity = activity;
    }
}
