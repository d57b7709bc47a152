/** Matches waiting work with hosts that have room. */
@NullMarked
package dev.drover.server.scheduler;

import org.jspecify.annotations.NullMarked;
