/** The owner's policy: ClassAd expressions that say when a host takes, suspends and evicts work. */
@NullMarked
package dev.drover.server.policy;

import org.jspecify.annotations.NullMarked;
