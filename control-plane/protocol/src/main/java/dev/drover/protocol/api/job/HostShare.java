package dev.drover.protocol.api.job;

import dev.drover.protocol.Resources;

/** What a job has on one of its hosts. A job that names no {@code tasks} has one on each. */
public record HostShare(String host, int tasks, Resources resources) {}
