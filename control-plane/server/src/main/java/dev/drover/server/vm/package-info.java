/** Virtual machines. */
@NullMarked
package dev.drover.server.vm;

import org.jspecify.annotations.NullMarked;
