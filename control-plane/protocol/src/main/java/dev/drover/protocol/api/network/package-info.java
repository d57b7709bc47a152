/** The API's records for networks. */
@NullMarked
package dev.drover.protocol.api.network;

import org.jspecify.annotations.NullMarked;
