/** What each job uses. */
@NullMarked
package dev.drover.agent.job.meter;

import org.jspecify.annotations.NullMarked;
