/** What each user may keep in the cluster, and what the server's disk keeps back. */
@NullMarked
package dev.drover.server.quota;

import org.jspecify.annotations.NullMarked;
