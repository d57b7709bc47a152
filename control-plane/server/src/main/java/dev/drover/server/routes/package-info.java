/** What each route of the API does, and the agents' way in. */
@NullMarked
package dev.drover.server.routes;

import org.jspecify.annotations.NullMarked;
