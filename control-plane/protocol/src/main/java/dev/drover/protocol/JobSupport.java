package dev.drover.protocol;

import org.jspecify.annotations.Nullable;

/**
 * What a host can do for jobs, beyond running a program.
 *
 * @param containers it has an Apptainer that works
 * @param gpuCapability the lowest CUDA compute capability among its GPUs, if it knows that of each
 */
public record JobSupport(boolean containers, @Nullable Double gpuCapability) {}
