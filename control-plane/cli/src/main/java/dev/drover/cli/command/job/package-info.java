/** Commands for jobs, their files and their sessions. */
@NullMarked
package dev.drover.cli.command.job;

import org.jspecify.annotations.NullMarked;
