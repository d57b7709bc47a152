/** The files that travel with jobs. */
@NullMarked
package dev.drover.agent.job.transfer;

import org.jspecify.annotations.NullMarked;
