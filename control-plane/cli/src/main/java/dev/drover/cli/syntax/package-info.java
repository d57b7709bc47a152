/** Commands as data, and the parsing and help that derive from them. */
@NullMarked
package dev.drover.cli.syntax;

import org.jspecify.annotations.NullMarked;
