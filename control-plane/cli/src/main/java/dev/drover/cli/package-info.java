/** The command line's entry point. */
@NullMarked
package dev.drover.cli;

import org.jspecify.annotations.NullMarked;
