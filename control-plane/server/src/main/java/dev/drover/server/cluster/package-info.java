/** The actors: thin shells that persist, deliver and keep time for the rules. */
@NullMarked
package dev.drover.server.cluster;

import org.jspecify.annotations.NullMarked;
