package dev.drover.protocol;

/** What all of a job's processes used. */
public record Usage(double cpuSeconds, long maxMemoryBytes) {}
