/** Runs this host's VMs: their images, their disks and their libvirt domains. */
@NullMarked
package dev.drover.agent.vm;

import org.jspecify.annotations.NullMarked;
