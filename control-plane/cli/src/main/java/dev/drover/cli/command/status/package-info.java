/** Commands that show the whole cluster. */
@NullMarked
package dev.drover.cli.command.status;

import org.jspecify.annotations.NullMarked;
