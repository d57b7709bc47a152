/** What the agent's jobs and VMs have in common. */
@NullMarked
package dev.drover.agent.work;

import org.jspecify.annotations.NullMarked;
