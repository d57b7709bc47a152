/** Takes each of this host's VMs through its attempts and operations. Start at {@code Machine}. */
@NullMarked
package dev.drover.agent.vm;

import org.jspecify.annotations.NullMarked;
