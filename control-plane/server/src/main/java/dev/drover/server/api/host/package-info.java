/** Hosts, their slots and their policies. */
@NullMarked
package dev.drover.server.api.host;

import org.jspecify.annotations.NullMarked;
