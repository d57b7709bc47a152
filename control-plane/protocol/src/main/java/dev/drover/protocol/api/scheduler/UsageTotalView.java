package dev.drover.protocol.api.scheduler;

import org.jspecify.annotations.Nullable;

/**
 * What work was given and used. A field that the rows are not told apart by is absent.
 *
 * @param period a day such as {@code 2030-01-31} or a month such as {@code 2030-01}, in UTC
 * @param queue empty for VMs
 * @param kind {@code job} or {@code vm}
 * @param memoryGibHours as allocated, like {@code gpuHours}
 * @param account empty for work that was charged to none
 * @param billedHours what was allocated, with memory and GPUs weighed as the settings now say
 */
public record UsageTotalView(
        @Nullable String period,
        @Nullable String user,
        @Nullable String queue,
        @Nullable String kind,
        double allocatedCpuHours,
        double usedCpuHours,
        double memoryGibHours,
        double gpuHours,
        @Nullable String account,
        double billedHours) {}
