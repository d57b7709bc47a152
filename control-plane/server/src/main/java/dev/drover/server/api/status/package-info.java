/** Health, metrics, the doctor and the feed. */
@NullMarked
package dev.drover.server.api.status;

import org.jspecify.annotations.NullMarked;
