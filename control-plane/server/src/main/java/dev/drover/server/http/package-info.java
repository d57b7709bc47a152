/** The table of routes, and all that a request passes on its way to a handler. */
@NullMarked
package dev.drover.server.http;

import org.jspecify.annotations.NullMarked;
