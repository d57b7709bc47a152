/** Commands for VMs. */
@NullMarked
package dev.drover.cli.command.vm;

import org.jspecify.annotations.NullMarked;
