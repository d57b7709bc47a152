package dev.drover.protocol.api.job;

import org.jspecify.annotations.Nullable;

/** A queue and its jobs, as the scheduler counts them. The counts are absent if it did not answer. */
public record QueueView(
        String name,
        QueueSpec spec,
        @Nullable Integer waiting,
        @Nullable Integer running) {}
