/** What an agent and a server say to each other. */
@NullMarked
package dev.drover.protocol.agent;

import org.jspecify.annotations.NullMarked;
