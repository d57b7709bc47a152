/** Commands for queues, quotas, settings and usage. */
@NullMarked
package dev.drover.cli.command.scheduler;

import org.jspecify.annotations.NullMarked;
