package dev.drover.server.scheduler;

import dev.drover.protocol.api.scheduler.QuotaView;
import java.util.List;
import java.util.Map;

/** The scheduler's count of jobs by queue, and of what each user has. */
public record QueueTotals(Map<String, Integer> waiting, Map<String, Integer> running, List<QuotaView> users) {}
