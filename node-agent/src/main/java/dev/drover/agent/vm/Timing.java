package dev.drover.agent.vm;

import java.time.Duration;

/**
 * How long things may take, and how often they are tried again.
 *
 * @param retry between presses of the power button, and between tries of anything that failed
 * @param stall how long an image's download may go without a byte
 * @param unusedImage how long an image that backs no disk is kept
 */
record Timing(Duration retry, Duration cloning, Duration start, Duration stall, Duration unusedImage) {
    static final Timing USUAL = new Timing(
            Duration.ofSeconds(1),
            Duration.ofMinutes(5),
            Duration.ofMinutes(2),
            Duration.ofMinutes(1),
            Duration.ofHours(1));
}
