/** All that a request passes on its way to a handler, and the console's files. */
@NullMarked
package dev.drover.server.api.http;

import org.jspecify.annotations.NullMarked;
