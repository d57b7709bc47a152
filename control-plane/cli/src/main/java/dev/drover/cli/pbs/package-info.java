/** Reads Torque and PBS scripts, and the options of qsub. */
@NullMarked
package dev.drover.cli.pbs;

import org.jspecify.annotations.NullMarked;
