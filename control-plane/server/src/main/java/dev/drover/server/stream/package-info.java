/** Carries bytes between a user's connection and a VM's host. */
@NullMarked
package dev.drover.server.stream;

import org.jspecify.annotations.NullMarked;
