package dev.drover.protocol;

/**
 * A host's processors, of those that its agent may use.
 *
 * @param threads more than {@code cores} where there are hyper-threads
 */
public record Processors(int cores, int threads) {}
