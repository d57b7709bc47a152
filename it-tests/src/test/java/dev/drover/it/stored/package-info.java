/** Clusters as each release left them on disk, which every later version must open whole. */
@NullMarked
package dev.drover.it.stored;

import org.jspecify.annotations.NullMarked;
