/** What is known of each attempt: its record on disk, its supervisor and its leases. */
@NullMarked
package dev.drover.agent.job.state;

import org.jspecify.annotations.NullMarked;
