package dev.drover.server.host;

import dev.drover.protocol.api.host.HostState;
import org.jspecify.annotations.Nullable;

/**
 * How long an agent has said nothing. The seconds are counted, not read from a clock, so that time for which the
 * control plane was itself away or frozen is not held against the host.
 */
public record Silence(int seconds, Line line) {
    public static final Silence UNHEARD = new Silence(0, Line.NEVER_OPEN);

    public static final Silence HEARD = new Silence(0, Line.OPEN);
    public static final Silence OUTDATED = new Silence(0, Line.OUTDATED);

    /** At a slower pace the connection bears with it for longer, and the count begins that much later. */
    public static final int UNRESPONSIVE_SECONDS = 4;

    private static final int SUSPECT_SECONDS = 10;
    private static final int DOWN_SECONDS = 60;

    public enum Line {
        NEVER_OPEN,
        OPEN,
        CLOSED,
        /** An agent that is too old to be welcomed has dialled, so the host is alive. */
        OUTDATED
    }

    public Silence unresponsive() {
        return new Silence(Math.max(seconds, UNRESPONSIVE_SECONDS), line);
    }

    public boolean isSuspect() {
        return seconds >= SUSPECT_SECONDS;
    }

    /** More of it would change nothing. */
    public boolean isOver() {
        return seconds >= DOWN_SECONDS;
    }

    public Silence oneSecondLonger() {
        return new Silence(
                Math.min(seconds + 1, DOWN_SECONDS), line == Line.OUTDATED && isSuspect() ? Line.CLOSED : line);
    }

    public Silence closed() {
        return new Silence(seconds, Line.CLOSED);
    }

    /** Whether it is worth asking the agent for anything. */
    public boolean mayAnswer() {
        return line == Line.OPEN && seconds < UNRESPONSIVE_SECONDS;
    }

    /** Only an open line can make a host's state better than the recorded one. */
    public HostState verdict(HostState recorded) {
        if (recorded == HostState.ASLEEP) {
            return recorded;
        }
        if (line == Line.OUTDATED) {
            return HostState.SUSPECT;
        }
        if (seconds >= DOWN_SECONDS || (line != Line.OPEN && recorded == HostState.DOWN)) {
            return HostState.DOWN;
        }
        if (seconds >= SUSPECT_SECONDS || line == Line.CLOSED) {
            return HostState.SUSPECT;
        }
        return line == Line.OPEN ? HostState.UP : recorded;
    }

    public @Nullable String reason() {
        return switch (line) {
            case NEVER_OPEN -> "its agent has not connected since the server started";
            case OPEN -> seconds < SUSPECT_SECONDS ? null : "its agent has stopped sending heartbeats";
            case CLOSED -> "its agent's connection closed";
            case OUTDATED -> "its agent is too old for the servers and must be upgraded; its work goes on meanwhile";
        };
    }
}
