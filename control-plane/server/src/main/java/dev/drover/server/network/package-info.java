/** The networks that VMs are put on, and the leases of their addresses. */
@NullMarked
package dev.drover.server.network;

import org.jspecify.annotations.NullMarked;
