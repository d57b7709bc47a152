/** Commands for networks. */
@NullMarked
package dev.drover.cli.command.network;

import org.jspecify.annotations.NullMarked;
