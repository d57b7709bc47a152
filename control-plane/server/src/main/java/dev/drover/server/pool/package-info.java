/** The rules of licences and other pools. */
@NullMarked
package dev.drover.server.pool;

import org.jspecify.annotations.NullMarked;
