package dev.drover.agent.job;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The site's programs that run around each job.
 *
 * @param timeout how long each may run
 */
public record Hooks(@Nullable Path prologue, @Nullable Path epilogue, Duration timeout) {
    boolean any() {
        return prologue != null || epilogue != null;
    }
}
