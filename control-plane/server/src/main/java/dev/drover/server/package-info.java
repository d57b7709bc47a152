/** A server's start and end. */
@NullMarked
package dev.drover.server;

import org.jspecify.annotations.NullMarked;
