/** Networks. */
@NullMarked
package dev.drover.server.api.network;

import org.jspecify.annotations.NullMarked;
