package dev.drover.protocol.api.job;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/**
 * A signal that tells a job that its walltime is nearly up.
 *
 * @param to as for {@link JobSignal}
 */
public record TimeSignal(
        String signal, long beforeSeconds, @Nullable String to) {
    public JobSignal sent() {
        return new JobSignal(signal, to);
    }

    void check() {
        sent().number();
        sent().whom();
        Checks.range("signal.beforeSeconds", beforeSeconds, 0, Integer.MAX_VALUE);
    }
}
