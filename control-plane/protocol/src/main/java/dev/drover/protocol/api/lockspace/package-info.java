/** The API's records for lockspaces and leases. */
@NullMarked
package dev.drover.protocol.api.lockspace;

import org.jspecify.annotations.NullMarked;
