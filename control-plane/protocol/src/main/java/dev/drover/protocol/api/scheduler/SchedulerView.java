package dev.drover.protocol.api.scheduler;

/** Whether the scheduler places work, and how many VMs and jobs stand before it. */
public record SchedulerView(boolean paused, int waitingJobs, int waitingVms) {}
