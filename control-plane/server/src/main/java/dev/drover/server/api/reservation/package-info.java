/** The routes of reservations. */
@NullMarked
package dev.drover.server.api.reservation;

import org.jspecify.annotations.NullMarked;
