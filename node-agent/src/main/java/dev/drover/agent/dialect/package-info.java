/** What a job finds around it, by the batch system that it was written for. */
@NullMarked
package dev.drover.agent.dialect;

import org.jspecify.annotations.NullMarked;
