/** How events and states are stored, and folded into the catalog. */
@NullMarked
package dev.drover.server.journal;

import org.jspecify.annotations.NullMarked;
