/** The commands that talk to a cluster, one table for each noun. */
@NullMarked
package dev.drover.cli.command;

import org.jspecify.annotations.NullMarked;
