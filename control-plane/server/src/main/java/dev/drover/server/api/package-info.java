/** The REST API: the HTTP machinery, and a package for each resource. */
@NullMarked
package dev.drover.server.api;

import org.jspecify.annotations.NullMarked;
