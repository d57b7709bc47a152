/** The API's records for jobs, their queues, their files and their sessions. */
@NullMarked
package dev.drover.protocol.api.job;

import org.jspecify.annotations.NullMarked;
