/** Runs a job in a container, through Apptainer. */
@NullMarked
package dev.drover.agent.job.container;

import org.jspecify.annotations.NullMarked;
