/** VMs. */
@NullMarked
package dev.drover.server.api.vm;

import org.jspecify.annotations.NullMarked;
