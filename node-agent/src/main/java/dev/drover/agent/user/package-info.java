/** The Unix socket on which a host's users get their tokens. */
@NullMarked
package dev.drover.agent.user;

import org.jspecify.annotations.NullMarked;
