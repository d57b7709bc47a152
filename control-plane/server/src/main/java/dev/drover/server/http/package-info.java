/** The REST API, and the agents' way in. */
@NullMarked
package dev.drover.server.http;

import org.jspecify.annotations.NullMarked;
