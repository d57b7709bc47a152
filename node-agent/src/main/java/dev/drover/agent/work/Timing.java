package dev.drover.agent.work;

import java.time.Duration;

/**
 * How long things may take, and how often they are tried again.
 *
 * @param retry between presses of the power button, and between tries of anything that failed
 * @param work for one run of qemu-img, or one migration, beside what {@link #forBytes} adds; and for a migrated guest's leases
 * @param turn how long one start may keep another waiting
 * @param stall how long an image's download or a migration may go without a byte
 * @param unusedImage how long an image that backs no disk is kept
 */
public record Timing(
        Duration retry, Duration work, Duration start, Duration turn, Duration stall, Duration unusedImage) {
    public static final Timing USUAL = new Timing(
            Duration.ofSeconds(1),
            Duration.ofMinutes(5),
            Duration.ofMinutes(2),
            Duration.ofSeconds(10),
            Duration.ofMinutes(1),
            Duration.ofHours(1));

    /** A minute more for each GiB. */
    public Duration forBytes(long bytes) {
        return work.plusMinutes(bytes >> 30);
    }
}
