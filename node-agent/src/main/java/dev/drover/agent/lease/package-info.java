/** This host's membership of lockspaces, the leases that its workloads hold, and the fence that ends them in time. */
@NullMarked
package dev.drover.agent.lease;

import org.jspecify.annotations.NullMarked;
