/** The tables of notices that have yet to be sent. */
@NullMarked
package dev.drover.persistence.notice;

import org.jspecify.annotations.NullMarked;
