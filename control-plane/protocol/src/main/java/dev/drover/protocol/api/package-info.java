/** What the API's records of all resources share. */
@NullMarked
package dev.drover.protocol.api;

import org.jspecify.annotations.NullMarked;
