/** The rules for lockspaces, their leases and their hosts. The disk, not these, has the last word on who holds a lease. */
@NullMarked
package dev.drover.server.lockspace;

import org.jspecify.annotations.NullMarked;
