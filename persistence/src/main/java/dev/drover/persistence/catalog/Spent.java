package dev.drover.persistence.catalog;

import java.time.LocalDate;

/** What one user's work in one queue was given and used on one day. A VM's queue is empty, and so is the account of work that has none. */
public record Spent(
        LocalDate day,
        String owner,
        String account,
        String queue,
        double allocatedCpuSeconds,
        double usedCpuSeconds,
        double memoryGibSeconds,
        double gpuSeconds) {}
