package dev.drover.protocol;

/** A process whose use is charged to a slot. {@code state} is the kernel's letter, such as R, S or D. */
public record CountedProcess(long pid, String name, String state, double cpuSeconds, long memoryBytes) {}
