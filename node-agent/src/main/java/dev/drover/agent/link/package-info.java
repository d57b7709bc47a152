/** The agent's one connection to the control plane. */
@NullMarked
package dev.drover.agent.link;

import org.jspecify.annotations.NullMarked;
