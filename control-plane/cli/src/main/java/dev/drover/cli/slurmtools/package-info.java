/** Slurm's commands, as views over the API. srun and salloc are a C program, which calls here only for their job. */
@NullMarked
package dev.drover.cli.slurmtools;

import org.jspecify.annotations.NullMarked;
