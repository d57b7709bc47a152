/** Commands for images and datastores. */
@NullMarked
package dev.drover.cli.command.storage;

import org.jspecify.annotations.NullMarked;
