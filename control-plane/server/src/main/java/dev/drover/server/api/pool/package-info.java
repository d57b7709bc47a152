/** The routes of named resources. */
@NullMarked
package dev.drover.server.api.pool;

import org.jspecify.annotations.NullMarked;
