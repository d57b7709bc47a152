/** Batch jobs and arrays of them. */
@NullMarked
package dev.drover.server.job;

import org.jspecify.annotations.NullMarked;
