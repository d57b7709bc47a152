/** What a server tells Prometheus. */
@NullMarked
package dev.drover.server.metrics;

import org.jspecify.annotations.NullMarked;
