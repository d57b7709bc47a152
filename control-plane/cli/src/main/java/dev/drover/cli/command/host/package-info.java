/** Commands for hosts, their slots, their policies and their invitations. */
@NullMarked
package dev.drover.cli.command.host;

import org.jspecify.annotations.NullMarked;
