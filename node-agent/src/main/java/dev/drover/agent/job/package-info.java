/** Runs each job exactly once, under a supervisor that outlives the agent. */
@NullMarked
package dev.drover.agent.job;

import org.jspecify.annotations.NullMarked;
