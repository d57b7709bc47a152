/** How Pekko Persistence JDBC reaches the journal's table. */
@NullMarked
package dev.drover.persistence.journal;

import org.jspecify.annotations.NullMarked;
