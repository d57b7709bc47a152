/** Named resources, and the pools among them. */
@NullMarked
package dev.drover.protocol.api.pool;

import org.jspecify.annotations.NullMarked;
