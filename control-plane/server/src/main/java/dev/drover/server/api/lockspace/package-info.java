/** Lockspaces, their members and their leases. */
@NullMarked
package dev.drover.server.api.lockspace;

import org.jspecify.annotations.NullMarked;
