package dev.drover.protocol.api.job;

/** An archive that the cluster keeps for a job: one of its inputs, or its outputs. */
public record ParcelView(String name, long sizeBytes) {}
