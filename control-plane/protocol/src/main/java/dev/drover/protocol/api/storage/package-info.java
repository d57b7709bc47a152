/** The API's records for images and datastores. */
@NullMarked
package dev.drover.protocol.api.storage;

import org.jspecify.annotations.NullMarked;
