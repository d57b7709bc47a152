/** Reads a request's body, and says what is wrong with it. */
@NullMarked
package dev.drover.protocol.api.request;

import org.jspecify.annotations.NullMarked;
