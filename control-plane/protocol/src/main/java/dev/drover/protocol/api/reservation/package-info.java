/** Hosts and CPUs that are kept for a time. */
@NullMarked
package dev.drover.protocol.api.reservation;

import org.jspecify.annotations.NullMarked;
