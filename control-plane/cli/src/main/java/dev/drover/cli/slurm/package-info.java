/** Reads Slurm scripts. */
@NullMarked
package dev.drover.cli.slurm;

import org.jspecify.annotations.NullMarked;
