/** The scheduler, queues, quotas, settings and usage. */
@NullMarked
package dev.drover.server.api.scheduler;

import org.jspecify.annotations.NullMarked;
