/** libvirt behind {@link dev.drover.agent.libvirt.Hypervisor}, and the private daemon that the agent runs for want of another. */
@NullMarked
package dev.drover.agent.libvirt;

import org.jspecify.annotations.NullMarked;
