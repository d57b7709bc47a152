package dev.drover.server.job;

import dev.drover.protocol.api.JobSpec;
import dev.drover.server.entity.Owned;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A job or an array. */
public sealed interface Batched extends Owned permits Job, JobArray {
    JobSpec spec();

    @Nullable
    Instant finishedAt();
}
