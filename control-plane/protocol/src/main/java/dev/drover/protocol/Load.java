package dev.drover.protocol;

/**
 * CPU use, in CPUs kept busy.
 *
 * @param now since the sample before
 * @param oneMinute an exponential average with a time constant of a minute, like the kernel's
 */
public record Load(double now, double oneMinute) {
    public static final Load NONE = new Load(0, 0);
}
