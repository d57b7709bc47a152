/** What passes between a workload, the scheduler, a host and a slot to place work. No Pekko, no I/O, no clock. */
@NullMarked
package dev.drover.server.dispatch;

import org.jspecify.annotations.NullMarked;
