/** The private PostgreSQL of a server that was given no database. */
@NullMarked
package dev.drover.persistence.postgres;

import org.jspecify.annotations.NullMarked;
