package dev.drover.protocol.agent;

import java.time.Duration;

/**
 * How much less often than usual the routine messages go: heartbeats, load samples, and repeats of what is already known. A server
 * that has very many hosts for its cores raises it, so that keeping in touch never crowds out the work.
 */
public record Pace(int slowdown) {
    public static final Pace USUAL = new Pace(1);

    private static final int HOSTS_A_CORE = 250;
    private static final int SLOWEST = 5;

    /** A silence is judged as if it began this many heartbeats later, for each step. */
    private static final int MISSED_BEATS = 3;

    public Pace {
        slowdown = Math.max(1, Math.min(SLOWEST, slowdown));
    }

    public static Pace of(int hosts, int cores) {
        return new Pace((hosts + HOSTS_A_CORE * cores - 1) / (HOSTS_A_CORE * cores));
    }

    /** What both ends add to the silence that they bear. */
    public Duration grace() {
        return AgentProtocol.HEARTBEAT.multipliedBy((long) MISSED_BEATS * (slowdown - 1));
    }
}
