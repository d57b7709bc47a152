package dev.drover.protocol.api.lockspace;

/** The sizes of a lockspace's or a lease's area. */
public record Geometry(int sectorBytes, long areaBytes, int mostHosts) {}
