/** The node agent's command line, and how its parts are joined. */
@NullMarked
package dev.drover.agent;

import org.jspecify.annotations.NullMarked;
