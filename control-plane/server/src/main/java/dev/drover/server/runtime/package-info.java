/** Runs each entity's rules as a sharded persistent actor, and carries messages between them. */
@NullMarked
package dev.drover.server.runtime;

import org.jspecify.annotations.NullMarked;
