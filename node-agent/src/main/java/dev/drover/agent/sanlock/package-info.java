/** sanlock's on-disk formats and protocols: delta leases and Disk Paxos. {@link dev.drover.agent.sanlock.Sanlock} is the way in. Calls block, each I/O for a bounded time, and nothing here schedules anything. */
@NullMarked
package dev.drover.agent.sanlock;

import org.jspecify.annotations.NullMarked;
