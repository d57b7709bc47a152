/** The cluster's one scheduler, which also wakes entities after a failover and at their deadlines. */
@NullMarked
package dev.drover.server.scheduler.actor;

import org.jspecify.annotations.NullMarked;
