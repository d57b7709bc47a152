/** The REST API's requests and resources. */
@NullMarked
package dev.drover.protocol.api;

import org.jspecify.annotations.NullMarked;
