/** Converts, uploads and downloads disk images. */
@NullMarked
package dev.drover.cli.image;

import org.jspecify.annotations.NullMarked;
