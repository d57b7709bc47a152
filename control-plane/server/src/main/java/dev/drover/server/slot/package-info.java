/** One place to run on a host, reused by one claim after another. */
@NullMarked
package dev.drover.server.slot;

import org.jspecify.annotations.NullMarked;
