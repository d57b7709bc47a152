/** The API's records for quotas, settings and usage. */
@NullMarked
package dev.drover.protocol.api.scheduler;

import org.jspecify.annotations.NullMarked;
