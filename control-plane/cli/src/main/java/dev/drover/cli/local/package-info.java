/** A whole cluster on this machine: up and down. */
@NullMarked
package dev.drover.cli.local;

import org.jspecify.annotations.NullMarked;
