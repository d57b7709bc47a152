/** Reads virtual appliances, as VMware and VirtualBox export them. */
@NullMarked
package dev.drover.cli.ovf;

import org.jspecify.annotations.NullMarked;
