/** Images and datastores. */
@NullMarked
package dev.drover.server.api.storage;

import org.jspecify.annotations.NullMarked;
