/** Commands for users and tokens. */
@NullMarked
package dev.drover.cli.command.user;

import org.jspecify.annotations.NullMarked;
