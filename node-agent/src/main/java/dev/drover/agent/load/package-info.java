/** Measures who uses this host's CPUs: its slots, Drover itself, or its owner. */
@NullMarked
package dev.drover.agent.load;

import org.jspecify.annotations.NullMarked;
