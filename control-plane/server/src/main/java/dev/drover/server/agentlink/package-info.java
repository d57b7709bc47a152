/** Agents' connections, and what follows from their silence. */
@NullMarked
package dev.drover.server.agentlink;

import org.jspecify.annotations.NullMarked;
