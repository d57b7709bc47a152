/** What is amiss with a cluster or its hosts, and how to mend it. */
@NullMarked
package dev.drover.server.doctor;

import org.jspecify.annotations.NullMarked;
