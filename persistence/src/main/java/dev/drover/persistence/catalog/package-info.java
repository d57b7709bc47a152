/** The tables that are derived from the journal, for lists and the event feed. */
@NullMarked
package dev.drover.persistence.catalog;

import org.jspecify.annotations.NullMarked;
