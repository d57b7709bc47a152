/** The routes that agents call, and invitations. */
@NullMarked
package dev.drover.server.api.agent;

import org.jspecify.annotations.NullMarked;
