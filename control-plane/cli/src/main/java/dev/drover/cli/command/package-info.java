/** What the commands of all resources share. */
@NullMarked
package dev.drover.cli.command;

import org.jspecify.annotations.NullMarked;
