/** Disk images that VMs are cloned from. */
@NullMarked
package dev.drover.server.image;

import org.jspecify.annotations.NullMarked;
