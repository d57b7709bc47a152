/** What the user sees: results, progress and failures. */
@NullMarked
package dev.drover.cli.terminal;

import org.jspecify.annotations.NullMarked;
