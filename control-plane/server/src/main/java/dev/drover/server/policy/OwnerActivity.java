package dev.drover.server.policy;

import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.LoadSample;

/**
 * What the owner of a host is doing, and has been doing, as its samples tell.
 *
 * @param load over a minute
 * @param busySeconds for how long that has been at least 0.5
 * @param idleSeconds for how long it has been at most 0.3
 */
public record OwnerActivity(
        double load, long busySeconds, long idleSeconds, long keyboardIdleSeconds, int clockMinute, int clockDay) {
    public static final OwnerActivity NONE = new OwnerActivity(0, 0, 0, 0, 0, 0);

    private static final double BUSY = 0.5;
    private static final double IDLE = 0.3;

    public OwnerActivity next(LoadSample sample) {
        double now = sample.owner().oneMinute();
        long step = AgentProtocol.SAMPLE.toSeconds();
        return new OwnerActivity(
                now,
                now >= BUSY ? busySeconds + step : 0,
                now <= IDLE ? idleSeconds + step : 0,
                sample.keyboardIdleSeconds(),
                sample.clockMinute(),
                sample.clockDay());
    }
}
