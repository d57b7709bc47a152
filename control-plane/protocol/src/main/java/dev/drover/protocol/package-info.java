/** Values that the REST API and the agent protocol share. */
@NullMarked
package dev.drover.protocol;

import org.jspecify.annotations.NullMarked;
