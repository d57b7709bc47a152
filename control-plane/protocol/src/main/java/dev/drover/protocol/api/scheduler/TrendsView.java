package dev.drover.protocol.api.scheduler;

import java.time.Instant;
import java.util.List;

/**
 * The last hour, as far back as this server has watched it.
 *
 * @param queue how much work waited for a host from each of these times on, the last being now. An array counts whole
 * @param throughput what happened in each five seconds, leaving out those in which nothing did
 */
public record TrendsView(Instant since, List<QueueDepth> queue, List<Throughput> throughput) {
    public record QueueDepth(Instant at, long jobs, long vms) {}

    public record Throughput(Instant from, int jobsSucceeded, int jobsFailed, int vmsStarted) {}
}
