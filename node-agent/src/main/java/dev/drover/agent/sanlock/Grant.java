package dev.drover.agent.sanlock;

/** A lease that this host holds. It is all that the next agent needs to carry it over, in the same generation. */
public record Grant(long version, boolean shared) {}
