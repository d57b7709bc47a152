/** The shape that every event-sourced actor's rules have. No Pekko, no I/O, no clock. */
@NullMarked
package dev.drover.server.entity;

import org.jspecify.annotations.NullMarked;
