/** What handlers share: lists, waits, logs, and what hosts and the scheduler have said lately. */
@NullMarked
package dev.drover.server.api.read;

import org.jspecify.annotations.NullMarked;
