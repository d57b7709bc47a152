/** Commands for lockspaces and leases. */
@NullMarked
package dev.drover.cli.command.lockspace;

import org.jspecify.annotations.NullMarked;
