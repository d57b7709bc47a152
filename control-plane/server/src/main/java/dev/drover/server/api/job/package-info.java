/** Jobs, their files and their sessions. */
@NullMarked
package dev.drover.server.api.job;

import org.jspecify.annotations.NullMarked;
