package dev.drover.protocol.api.scheduler;

import dev.drover.protocol.Resources;

/**
 * A user's quota, and what they have of it.
 *
 * @param recentCpuHours what was allocated to them, decayed by the scheduler's half-life. Whoever has the least for their share goes first
 */
public record QuotaView(String user, QuotaSpec spec, Resources allocated, int vms, double recentCpuHours) {}
