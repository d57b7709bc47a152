/** The database: its address, its schema, and the tables that hold primary data. */
@NullMarked
package dev.drover.persistence;

import org.jspecify.annotations.NullMarked;
